import fs from 'node:fs';
import { type Node, type ParseError, parse as parseJsonc, parseTree, printParseErrorCode } from 'jsonc-parser';
import * as z from 'zod';
import { InvalidInput, parse } from '../../../shared/protocol/parse.ts';
import { ifPresent } from '../own-files.ts';

const MAX_BYTES = 1 << 20;

/** The text of a file that a person edits. It is UTF-8, with or without a byte-order mark. */
export function readUserText(file: string, fatal = true): string | undefined {
  const stats = ifPresent(() => fs.statSync(file));
  if (stats === undefined) return undefined;
  if (stats.isDirectory()) throw new InvalidInput(`${file} is a folder, not a file`);
  if (stats.size > MAX_BYTES) throw new InvalidInput(`${file} is larger than the limit of 1 MiB`);
  return decodeUserText(fs.readFileSync(file), file, fatal);
}

export function decodeUserText(bytes: Uint8Array, what: string, fatal = true): string {
  try {
    return new TextDecoder('utf-8', { fatal }).decode(bytes);
  } catch {
    throw new InvalidInput(`${what} is not valid UTF-8. Save it as UTF-8.`);
  }
}

/** JSON as people write it: comments, trailing commas and any letter case. Blank text is an empty object. */
export function parseUserJson<Schema extends z.ZodType>(schema: Schema, text: string, what: string): z.output<Schema> {
  const errors: ParseError[] = [];
  const value = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first === undefined) return parse(schema, respell(value ?? {}, schema), what);
  throw new InvalidInput(`${what} is not valid JSON: ${jsonFault(first)} on line ${lineAt(text, first.offset)}`);
}

/** What could be read of a file's text. */
export interface Understood<Value> {
  value: Value;
  /** Each part that was left out, and why. */
  faults: string[];
  /** The top-level names that had a wrong value. */
  wrong: string[];
  /** The text is not a JSON object, so any part of it may have been missed. */
  broken: boolean;
}

/** As `parseUserJson`, but what does not fit the schema is left out and named. Every name must be optional. */
export function understandUserJson<Schema extends z.ZodObject>(
  schema: Schema,
  text: string,
): Understood<z.output<Schema>> {
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const parsed = parseJsonc(text, errors, options) ?? {};
  const isObject = typeof parsed === 'object' && !Array.isArray(parsed);
  const faults = errors.slice(0, 1).map((first) => `${jsonFault(first)} on line ${lineAt(text, first.offset)}`);
  if (!isObject && faults.length === 0) faults.push('it must be one object, in braces');
  const broken = faults.length > 0;
  if (text.includes('\uFFFD')) faults.push(`line ${lineAt(text, text.indexOf('\uFFFD'))} is not UTF-8`);
  faults.push(...doubledNames(parseTree(text, [], options)).map((name) => `"${name}" is given twice`));

  const { $schema: _, ...rest } = respell(isObject ? parsed : {}, schema) as Record<string, unknown>;
  const wrong: string[] = [];
  for (;;) {
    const result = schema.safeParse(rest);
    if (result.success) return { value: result.data, faults, wrong, broken };
    // Remove in reverse order, so that array indexes stay valid.
    for (const issue of result.error.issues.toReversed()) {
      const unknown = issue.code === 'unrecognized_keys';
      for (const keys of unknown ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]) {
        if (!broken)
          faults.push(unknown ? `there is no setting "${keys.join('.')}"` : `${keys.join('.')}: ${issue.message}`);
        if (!unknown) wrong.push(String(keys[0]));
        remove(rest, keys);
      }
    }
  }
}

function remove(root: object, keys: PropertyKey[]): void {
  const holder = keys.slice(0, -1).reduce<object>((value, key) => Reflect.get(value, key) ?? {}, root);
  if (Array.isArray(holder)) holder.splice(Number(keys.at(-1)), 1);
  else Reflect.deleteProperty(holder, keys.at(-1) ?? '');
}

/** Finds duplicate keys, since the later one would silently override the earlier. */
function doubledNames(node: Node | undefined): string[] {
  const seen = new Set<string>();
  return (node?.type === 'object' ? (node.children ?? []) : []).flatMap(({ children: [name, value] = [] }) => {
    const doubled = seen.size === seen.add(fold(name?.value)).size;
    return [...(doubled ? [name?.value] : []), ...doubledNames(value)];
  });
}

/** A parse error in words, such as `comma expected`. */
export function jsonFault({ error }: ParseError): string {
  return printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** A value from the command line: JSON, or else text. */
export function valueFrom(text: string): unknown {
  try {
    return JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

export function spelledAs(text: string, choices: readonly unknown[]): string {
  return (choices.find((choice) => fold(choice) === fold(text)) as string | undefined) ?? text;
}

function fold(word: unknown): string {
  return String(word)
    .toLowerCase()
    .replace(/[-_\s]/g, '');
}

/** Gives names and choices the schema's spelling, and leaves all other text alone. */
function respell(value: unknown, schema: z.core.$ZodType): unknown {
  if ('innerType' in schema._zod.def) return respell(value, schema._zod.def.innerType as z.core.$ZodType);
  if (schema instanceof z.ZodEnum && typeof value === 'string') return spelledAs(value, schema.options);
  if (schema instanceof z.ZodArray && Array.isArray(value)) return value.map((one) => respell(one, schema.element));
  if (schema instanceof z.ZodLiteral && typeof value === 'string') return spelledAs(value, [...schema.values]);
  if (schema instanceof z.ZodUnion) {
    return schema.options.map((option) => respell(value, option)).find((one) => schema.safeParse(one).success) ?? value;
  }
  if (typeof value !== 'object' || !value || Array.isArray(value)) return value;
  if (schema instanceof z.ZodRecord) {
    const spelled = (key: string): string => (z.safeParse(schema.keyType, key).success ? key : key.toLowerCase());
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [spelled(key), inner]));
  }
  if (!(schema instanceof z.ZodObject)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([written, inner]) => {
      const name = spelledAs(written, Object.keys(schema.shape));
      return Object.hasOwn(schema.shape, name) ? [name, respell(inner, schema.shape[name])] : [written, inner];
    }),
  );
}
