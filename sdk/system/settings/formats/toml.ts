import { parse, TomlError } from 'smol-toml';
import { readText, unusable } from './file.ts';

export function parseToml(text: string): Record<string, unknown> {
  return parse(text.replace(/^\ufeff/, ''));
}

/** A file that does not exist reads as an empty one. */
export async function readToml(file: string): Promise<Record<string, unknown>> {
  try {
    return parseToml((await readText(file)) ?? '');
  } catch (error) {
    throw error instanceof TomlError ? unusable(file, error.line, 'this is not TOML') : error;
  }
}
