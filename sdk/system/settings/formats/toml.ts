import { parse, TomlError } from 'smol-toml';
import { readText, unusable } from './file.ts';

export function parseToml(text: string): Record<string, unknown> {
  return parse(text.replace(/^\ufeff/, ''), { integersAsBigInt: 'asNeeded' });
}

/** A file that does not exist reads as an empty one. */
export async function readToml(file: string): Promise<Record<string, unknown>> {
  return parseTomlOf(file, (await readText(file)) ?? '');
}

/** Parses a file's text. An error names the file and the line. */
export function parseTomlOf(file: string, text: string): Record<string, unknown> {
  try {
    return parseToml(text);
  } catch (error) {
    throw error instanceof TomlError ? unusable(file, error.line, 'this is not TOML') : error;
  }
}
