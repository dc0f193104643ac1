import { isDeepStrictEqual } from 'node:util';
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  stringify,
  visit,
} from 'yaml';
import { messageOf } from '../../errors.ts';
import { lineAt } from '../user-file.ts';
import { unusable } from './file.ts';

/** A list in a YAML file, edited by inserting and deleting text: printing the document again would reformat it. */
export class YamlList {
  readonly #root: Node | null;
  readonly #value: unknown;
  /** The keys that lead to the list, as far as the file has them. */
  readonly #trail: Pair[] = [];

  constructor(
    private readonly file: string,
    readonly text: string,
    private readonly path: readonly string[],
  ) {
    const document = parse(text);
    const [error] = document.errors;
    if (error) throw unusable(file, lineAt(text, error.pos[0]), `this is not YAML (${error.message})`);
    const odd = collectionKeyIn(document);
    if (odd) {
      const fault = 'a list or a map stands where a key should. If it is text, such as {{name}}, put it in quotes';
      throw unusable(file, lineAt(text, odd.range?.[0] ?? 0), fault);
    }
    this.#root = document.contents;
    try {
      this.#value = document.toJS({ maxAliasCount: -1 });
    } catch (cause) {
      throw unusable(file, undefined, `this is not YAML (${messageOf(cause)})`);
    }
    for (const key of path) {
      const node = this.#deepest;
      const pair = isMap(node) && node.items.findLast((item) => isScalar(item.key) && item.key.value === key);
      if (!pair) break;
      this.#trail.push(pair);
    }
  }

  get items(): unknown[] {
    const list = this.path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], this.#value);
    return Array.isArray(list) ? list : [];
  }

  get exists(): boolean {
    return this.#trail.length === this.path.length && isSeq(this.#deepest);
  }

  append(item: unknown): YamlList {
    const node = this.#deepest;
    const absent = this.path.slice(this.#trail.length);
    const addition = absent.reduceRight<unknown>((value, key) => ({ [key]: value }), [item]);
    const flow = JSON.stringify(addition);
    const [start, end] = node?.range ?? [this.text.length, this.text.length];
    const isEmpty = !node || (isScalar(node) && node.value === null);
    if (!isEmpty && !(absent.length > 0 ? isMap(node) : isSeq(node))) throw this.#unfit();

    let text: string;
    if (isCollection(node) && node.flow) {
      const last = node.items.at(-1) as Node | Pair | undefined;
      const at = (isNode(last) ? last : (last?.value as Node | undefined))?.range?.[1] ?? start + 1;
      text = this.#splice(at, at, (last ? ', ' : '') + flow.slice(1, -1));
    } else if (isCollection(node)) {
      text = this.#insertLines(end, addition, this.#column(start));
    } else if (this.#trail.length === 0 && start === end) {
      text = this.#insertLines(this.text.length, addition, 0);
    } else {
      text = this.#splice(start, end, this.text[start - 1] === ':' ? ` ${flow}` : flow);
    }
    return this.#checked(text, [...this.items, item]);
  }

  /** Deletes the items that match, and with them each block that held nothing else. */
  remove(matches: (item: unknown) => boolean): YamlList {
    const index = this.items.findLastIndex(matches);
    if (index === -1) return this;
    const list = this.#deepest;
    if (!isSeq<Node>(list)) throw this.#unfit();
    const [start = 0, end = 0] = list.items[index]?.range ?? [];
    let text: string;
    if (list.flow) {
      const [previousEnd, nextStart] = [list.items[index - 1]?.range?.[1], list.items[index + 1]?.range?.[0]];
      const comma = previousEnd === undefined ? (/^\s*,/.exec(this.text.slice(end))?.[0].length ?? 0) : 0;
      text = this.#splice(previousEnd ?? start, previousEnd === undefined ? (nextStart ?? end + comma) : end, '');
    } else {
      text = this.#deleteLines(
        list.items.length > 1 ? this.text.lastIndexOf('-', start - 1) : this.#emptiedFrom(list),
        end,
      );
    }
    return this.#checked(text, this.items.toSpliced(index, 1)).remove(matches);
  }

  get #deepest(): Node | null {
    return this.#trail.length > 0 ? (this.#trail.at(-1)?.value as Node | null) : this.#root;
  }

  /** Where the outermost key starts that holds only this list. A comment on the way is the user's, and stays. */
  #emptiedFrom(list: Node): number {
    let from = list.range?.[0] ?? 0;
    for (const [depth, pair] of [...this.#trail.entries()].toReversed()) {
      const [keyStart = 0, keyEnd = 0] = (pair.key as Node).range ?? [];
      if (this.text.slice(keyEnd, from).trim() !== ':') break;
      from = keyStart;
      const holder = depth > 0 ? this.#trail[depth - 1]?.value : this.#root;
      if (!isMap(holder) || holder.items.length > 1) break;
    }
    return from;
  }

  /** The lines go after the one on which the text before `offset` ends, and take over its line ending. */
  #insertLines(offset: number, value: unknown, column: number): string {
    const eol = /\r\n?|\n/.exec(this.text)?.[0] ?? '\n';
    const lines = stringify(value, { lineWidth: 0 })
      .trimEnd()
      .split('\n')
      .map((line) => ' '.repeat(column) + line)
      .join(eol);
    if (this.text === '') return this.text + lines + eol;
    const at = this.#lineEnd(offset);
    return this.#splice(at, at, eol + lines);
  }

  #deleteLines(from: number, to: number): string {
    const start = from - this.#column(from);
    const end = this.#lineEnd(to);
    const breakBefore = /(\r\n?|\n)$/.exec(this.text.slice(0, start))?.[0].length ?? 0;
    const breakAfter = /^(\r\n?|\n)/.exec(this.text.slice(end))?.[0].length ?? 0;
    return breakBefore > 0 ? this.#splice(start - breakBefore, end, '') : this.#splice(start, end + breakAfter, '');
  }

  #lineEnd(offset: number): number {
    const last = this.text.slice(0, offset).trimEnd().length;
    return last + this.text.slice(last).search(/[\r\n]|$/);
  }

  #column(offset: number): number {
    const lines = this.text.slice(0, offset).split(/[\r\n]/);
    return lines.at(-1)?.length ?? 0;
  }

  #splice(from: number, to: number, content: string): string {
    return this.text.slice(0, from) + content + this.text.slice(to);
  }

  /**
   * Verifies an edit by parsing it again, since YAML has many forms. The list must be as expected, and every other
   * value unchanged.
   */
  #checked(text: string, expected: unknown[]): YamlList {
    if (parse(text).errors.length > 0) throw this.#unfit();
    const edited = new YamlList(this.file, text, this.path);
    const [before, after] = [this.#value, edited.#value].map((value) => apartFrom(this.path, value));
    if (isDeepStrictEqual(edited.items, expected) && isDeepStrictEqual(before, after)) return edited;
    throw this.#unfit();
  }

  #unfit(): Error {
    const name = this.path.length > 0 ? `"${this.path.join('.')}"` : 'the file';
    return unusable(this.file, lineAt(this.text, this.#deepest?.range?.[0] ?? 0), `${name} should hold a plain list`);
  }
}

/** A lone CR ends a line in YAML, but not for this parser. */
function parse(text: string): Document.Parsed {
  return parseDocument(text.replace(/\r(?!\n)/g, '\n'), { prettyErrors: false, uniqueKeys: false, logLevel: 'error' });
}

/** Finds a key that is a map or a list. Settings never need one, and the parser would stringify it with a warning. */
function collectionKeyIn(document: Document): Node | undefined {
  let found: Node | undefined;
  visit(document, {
    Pair(_, { key }) {
      if (isCollection(isAlias(key) ? key.resolve(document) : key)) found ??= key as Node;
    },
  });
  return found;
}

/** A value without what lies at `path`, and without the maps that lead only there. */
function apartFrom([key, ...deeper]: readonly string[], value: unknown): unknown {
  if (key === undefined) return undefined;
  const { [key]: inner, ...others } = (value ?? {}) as Record<string, unknown>;
  return [others, apartFrom(deeper, inner)];
}
