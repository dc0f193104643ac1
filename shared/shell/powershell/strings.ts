import type { Scanner } from './scanner.ts';
import type { Node } from './tree.ts';

// PowerShell takes typographic quotes for plain ones.
const SINGLE = /['‘-‛](?:[^'‘-‛]+(?![^'‘-‛])|['‘-‛]{2})*['‘-‛]/y;
const DOUBLE = /["“-„]/y;
const ESCAPES: Record<string, string> = {
  0: '\0',
  a: '\x07',
  b: '\b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

export const VARIABLE = /\$(?:\{[^}`]+\}|[$^?]|[\p{L}\p{Nd}_](?:[\p{L}\p{Nd}_?]|:(?!:))*)/uy;

/** Reads the statements after `$(`, and the closing parenthesis. */
export type ReadGroup = (scanner: Scanner) => Node;

export function literal(value: string | number): Node {
  return { type: 'literal', value };
}

export function variableName(spelled: string): string {
  return spelled.replace(/^\$\{?|\}$/g, '');
}

/** A quoted string or a here-string, if one starts here. */
export function readString(scanner: Scanner, readGroup: ReadGroup): Node | undefined {
  const header = scanner.take(/@['"][ \t]*(?=\r?\n)/y);
  if (header === undefined) return readQuoted(scanner, readGroup);
  const whole = scanner.take(header[1] === '"' ? /.*?\n"@/sy : /.*?\n'@/sy) ?? scanner.fail();
  const body = whole.replace(/\r?\n.@$/, '').replace(/^\r?\n/, '');
  if (header[1] === "'") return literal(body);
  const inner = scanner.within(body);
  const parts: Node[] = [];
  while (!inner.done) parts.push(readPart(inner, /[^`$]+/y, readGroup));
  return textNode(parts);
}

/** An unquoted word of a command. Quotes and expansions inside it do not end it. */
export function readWord(scanner: Scanner, readGroup: ReadGroup): Node {
  const parts: Node[] = [];
  while (scanner.peek(/[^\s\u0085&(),;{}|]/y) && !scanner.peek(/`[\r\n]/y))
    parts.push(readQuoted(scanner, readGroup) ?? readPart(scanner, /[^\s\u0085&(),;{}|`$'"‘-„]+/y, readGroup));
  return parts.length > 0 ? textNode(parts) : scanner.fail();
}

function readQuoted(scanner: Scanner, readGroup: ReadGroup): Node | undefined {
  const single = scanner.take(SINGLE);
  if (single !== undefined) return literal(single.slice(1, -1).replace(/['‘-‛](.)/g, '$1'));
  if (!scanner.take(DOUBLE)) return undefined;
  const parts: Node[] = [];
  for (;;) {
    const doubled = scanner.take(/["“-„]{2}/y);
    if (doubled) parts.push(literal(doubled.slice(1)));
    else if (scanner.take(DOUBLE)) return textNode(parts);
    else parts.push(readPart(scanner, /[^`$"“-„]+/y, readGroup));
  }
}

function readPart(scanner: Scanner, plain: RegExp, readGroup: ReadGroup): Node {
  const escaped = scanner.take(/`(?!u\{)./sy)?.slice(1);
  if (escaped !== undefined) return literal(ESCAPES[escaped] ?? escaped);
  if (scanner.take(/\$\(/y)) return readGroup(scanner);
  const variable = scanner.take(VARIABLE);
  if (variable) return { type: 'variable', name: variableName(variable) };
  return literal(scanner.take(plain) ?? scanner.take(/\$(?!\{)/y) ?? scanner.fail());
}

function textNode(parts: Node[]): Node {
  const texts = parts.map((part) => (part.type === 'literal' ? part.value : undefined));
  return texts.includes(undefined) ? { type: 'text', parts } : literal(texts.join(''));
}
