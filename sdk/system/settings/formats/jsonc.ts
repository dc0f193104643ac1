import { getNodeValue, type Node, type ParseError, parseTree, visit } from 'jsonc-parser';
import { markOf, withoutMark } from '../../../../shared/format/text.ts';
import { jsonFault, lineAt } from '../user-file.ts';
import { readText, unusable } from './file.ts';

export type JsonPath = readonly (string | number)[];

/** Parses one flavour of JSON into its value, if it has one, and the places of its comments. */
export type Syntax = (file: string, text: string) => { root: Node | undefined; comments: [number, number][] };

/**
 * A JSON file, with or without comments, edited by inserting and deleting text.
 * The parser's own `modify` reformats the neighbours of an edit, which an uninstall could not take back.
 */
export class Jsonc {
  readonly #root: Node | undefined;
  /** The text with its comments and its byte-order mark blanked out, at the same offsets. */
  readonly #bare: string;

  constructor(
    readonly file: string,
    readonly text: string,
    private readonly syntax: Syntax = withComments,
  ) {
    const unmarked = withoutMark(text).padStart(text.length);
    const { root, comments } = syntax(file, unmarked);
    this.#root = root && this.#expect(root, 'object', []);
    this.#bare = comments.reduce((bare, [from, to]) => splice(bare, from, to, ' '.repeat(to - from)), unmarked);
  }

  /** The first line that uses each non-standard JSON feature, if any. */
  get liberties(): Record<'byte-order mark' | 'comment' | 'trailing comma', number | undefined> {
    const outsideStrings = (text: string): string =>
      text.replace(/"(?:\\.|[^"\\])*"/g, (found) => '"'.repeat(found.length));
    const lineOf = (offset: number): number | undefined => (offset === -1 ? undefined : lineAt(this.text, offset));
    return {
      'byte-order mark': markOf(this.text) ? 1 : undefined,
      comment: lineOf(outsideStrings(this.text).indexOf('/')),
      'trailing comma': lineOf(outsideStrings(this.#bare).search(/,\s*[\]}]/)),
    };
  }

  get(path: JsonPath): unknown {
    const node = this.#find(path);
    return node && getNodeValue(node);
  }

  /** The items of the array at `path`; none if it is absent or something else. */
  items(path: JsonPath): unknown[] {
    const value = this.get(path);
    return Array.isArray(value) ? value : [];
  }

  /** Sets a value, and makes the objects that lead to it. */
  set(path: JsonPath, value: unknown): Jsonc {
    if (!this.#root) return this.#withRoot().set(path, value);
    const node = this.#find(path);
    if (node)
      return this.#splice(node.offset, end(node), this.#render(value, node.parent ?? node, this.#indentAt(node)));
    const [outer, key] = [path.slice(0, -1), String(path.at(-1))];
    const parent = this.#find(outer);
    if (!parent) return this.set(outer, { [key]: value });
    return this.#insert(this.#expect(parent, 'object', outer), value, key);
  }

  /** Adds an item at the end of an array, and makes the array if need be. */
  append(path: JsonPath, item: unknown): Jsonc {
    const array = this.#find(path);
    return array ? this.#insert(this.#expect(array, 'array', path), item) : this.set(path, [item]);
  }

  /** Deletes a value, and with it each object or array that held nothing else, not even a comment. */
  delete(path: JsonPath): Jsonc {
    const value = this.#find(path);
    const member = value?.parent?.type === 'property' ? value.parent : value;
    const parent = member?.parent;
    if (!member || !parent) return this;
    const rest = this.text.slice(parent.offset + 1, member.offset) + this.text.slice(end(member), end(parent) - 1);
    if (/^[\s,]*$/.test(rest)) {
      return parent === this.#root
        ? this.#splice(parent.offset + 1, end(parent) - 1, '')
        : this.delete(path.slice(0, -1));
    }

    const previous = parent.children?.[parent.children.indexOf(member) - 1];
    const comma = this.#commaAfter(member) ?? (previous && this.#commaAfter(previous));
    const lead = this.text.slice(0, member.offset).trimEnd().length;
    // The line break before the member also ends any line comment there.
    const endsComment = this.#bare[lead - 1] === ' ' && !/^,?[ \t]*[\r\n]/.test(this.text.slice(end(member)));
    const cuts: [number, number][] = [[endsComment ? member.offset : lead, end(member)]];
    if (comma !== undefined) cuts.push([comma, comma + 1]);
    const text = cuts.sort(([a], [b]) => b - a).reduce((kept, [from, to]) => splice(kept, from, to, ''), this.text);
    return this.#with(text);
  }

  /** With duplicate keys the last wins, as it does for the harness. */
  #find(path: JsonPath): Node | undefined {
    return path.reduce<Node | undefined>((node, key) => {
      if (typeof key === 'number') return node?.type === 'array' ? node.children?.[key] : undefined;
      if (node?.type !== 'object') return undefined;
      return node.children?.findLast((property) => property.children?.[0]?.value === key)?.children?.[1];
    }, this.#root);
  }

  #expect(node: Node, type: 'object' | 'array', path: JsonPath): Node {
    if (node.type === type) return node;
    const name = path.length > 0 ? `"${path.join('.')}"` : 'the file';
    throw unusable(this.file, lineAt(this.text, node.offset), `${name} should hold an ${type}, not this ${node.type}`);
  }

  /** The new member goes last, after any comment, and has a trailing comma if the one before it had. */
  #insert(parent: Node, value: unknown, key?: string): Jsonc {
    const last = parent.children?.at(-1);
    const at = this.text.slice(0, end(parent) - 1).trimEnd().length;
    const inline = this.#isInline(parent);
    const indent = last && this.#startsLine(last) ? this.#indentAt(last) : this.#indentAt(parent) + this.#unit;
    const label = key === undefined ? '' : `${JSON.stringify(key)}:${inline ? '' : ' '}`;
    const member = (inline ? '' : this.#eol + indent) + label + this.#render(value, parent, indent);
    if (!last) {
      const closesLine = /[\r\n]/.test(this.text.slice(at, end(parent)));
      return this.#splice(at, at, closesLine ? member : member + this.#eol + this.#indentAt(parent));
    }
    if (this.#commaAfter(last) !== undefined) return this.#splice(at, at, `${member},`);
    return this.#splice(end(last), at, `,${this.text.slice(end(last), at)}${member}`);
  }

  #render(value: unknown, parent: Node, indent: string): string {
    if (this.#isInline(parent)) return JSON.stringify(value);
    return JSON.stringify(value, null, this.#unit).replaceAll('\n', this.#eol + indent);
  }

  #withRoot(): Jsonc {
    const gap = /(^|[\r\n])$/.test(this.text) ? '' : this.#eol;
    return this.#with(`${this.text}${gap}{}${this.#eol}`);
  }

  #splice(from: number, to: number, content: string): Jsonc {
    return this.#with(splice(this.text, from, to, content));
  }

  #with(text: string): Jsonc {
    return new Jsonc(this.file, text, this.syntax);
  }

  #commaAfter(node: Node): number | undefined {
    const next = this.#bare.length - this.#bare.slice(end(node)).trimStart().length;
    return this.#bare[next] === ',' ? next : undefined;
  }

  #isInline(node: Node): boolean {
    return Boolean(node.children?.length) && !/[\r\n]/.test(this.text.slice(node.offset, end(node)));
  }

  #lineBefore({ offset }: Node): string {
    return this.text.slice(this.text.lastIndexOf('\n', offset) + 1, offset);
  }

  #startsLine(node: Node): boolean {
    return this.#lineBefore(node).trim() === '';
  }

  #indentAt(node: Node): string {
    return /^[ \t]*/.exec(this.#lineBefore(node))?.[0] ?? '';
  }

  get #unit(): string {
    const first = this.#root?.children?.[0];
    return (first && this.#startsLine(first) && this.#indentAt(first)) || '  ';
  }

  get #eol(): string {
    return /\r\n?|\n/.exec(this.text)?.[0] ?? '\n';
  }
}

const end = (node: Node): number => node.offset + node.length;

const splice = (text: string, from: number, to: number, content: string): string =>
  text.slice(0, from) + content + text.slice(to);

function withComments(file: string, text: string): ReturnType<Syntax> {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw unusable(file, lineAt(text, errors[0].offset), `this is not JSON (${jsonFault(errors[0])})`);
  const comments: [number, number][] = [];
  visit(text, { onComment: (offset, length) => void comments.push([offset, offset + length]) });
  return { root, comments };
}

export async function readJsonc(file: string, syntax?: Syntax): Promise<Jsonc> {
  return new Jsonc(file, (await readText(file)) ?? '', syntax);
}
