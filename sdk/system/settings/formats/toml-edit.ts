import { isDeepStrictEqual } from 'node:util';
import { unusable } from './file.ts';
import { parseTomlOf } from './toml.ts';

/**
 * Edits one table of a TOML file by inserting and deleting text, so that comments and layout stay. TOML has many ways
 * to write a table. Each edit tries the places where one could be, and keeps the text that parses to the wanted value.
 */

type Table = Record<string, unknown>;

const STRING = String.raw`(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*')`;

export class TomlTable {
  readonly #document: Table;

  constructor(
    private readonly file: string,
    readonly text: string,
    /** Bare keys, from the top. */
    private readonly path: readonly string[],
  ) {
    this.#document = parseTomlOf(file, text);
  }

  get(key: string): unknown {
    return [...this.path, key].reduce<unknown>((table, name) => (table as Table | undefined)?.[name], this.#document);
  }

  add(key: string, value: string): TomlTable {
    return this.#choose(this.#additions(key, JSON.stringify(value)), { [key]: value });
  }

  /** Also removes the table's header, if `add` could have written it and nothing else is under it. */
  remove(key: string): TomlTable {
    const pair = String.raw`(?:[\w-]+\.)*${key} *= *${STRING}`;
    const header = String.raw`(?:\r?\n)?\[${this.path.join('\\.')}\]\r?\n`;
    const forms = [
      String.raw`${header}${pair}(?:\r?\n|$)`,
      String.raw`(?<=^\ufeff?|\n)[ \t]*${pair}[ \t]*(?:\r?\n|$)`,
      ` ?${pair} *,`,
      `(?:, *)?${pair}`,
    ];
    const texts = forms.flatMap((form) => this.#replacements(new RegExp(form, 'g'), ''));
    return this.#choose(texts, { [key]: undefined });
  }

  rename(from: string, to: string): TomlTable {
    return this.#choose(this.#replacements(new RegExp(`\\b${from}\\b`, 'g'), to), {
      [from]: undefined,
      [to]: this.get(from),
    });
  }

  *#additions(key: string, value: string): Iterable<string> {
    const { text, path } = this;
    const eol = text.includes('\r\n') ? '\r\n' : '\n';
    const pairs = path.map((_, at) => `${[...path.slice(path.length - at), key].join('.')} = ${value}`);
    const headers = new RegExp(String.raw`(?<=\[.*\b${path.at(-1)}\b.*\].*\r?\n)`, 'g');
    yield* this.#replacements(headers, `${pairs[0]}${eol}`);
    const ended = text === '' || text.endsWith('\n') ? text : text + eol;
    yield `${ended}${text && eol}[${path.join('.')}]${eol}${pairs[0]}${eol}`;
    yield `${ended}${pairs[0]}${eol}`;
    const names = `["']?(?:${path.join('|')})["']?`;
    for (const pair of [...pairs, `${[...path, key].join('.')} = ${value}`]) {
      yield* this.#replacements(new RegExp(String.raw`(?<=^\ufeff?|\n)(?=[ \t]*${names} *\.)`, 'g'), pair + eol);
      // TOML 1.0 has no trailing commas in braces, though the parser takes them.
      const brace = String.raw`(?<=${names}\s*=\s*\{)`;
      yield* this.#replacements(new RegExp(String.raw`${brace}(?=\s*\})`, 'g'), pair);
      yield* this.#replacements(new RegExp(String.raw`${brace}(?!\s*\})`, 'g'), ` ${pair},`);
    }
  }

  /** The text with one match replaced, for each match. */
  #replacements(pattern: RegExp, replacement: string): string[] {
    return Array.from(
      this.text.matchAll(pattern),
      ({ index, 0: found }) => this.text.slice(0, index) + replacement + this.text.slice(index + found.length),
    );
  }

  #choose(texts: Iterable<string>, changes: Table): TomlTable {
    const wanted = changed(this.#document, this.path, changes);
    for (const text of texts) {
      try {
        const edited = new TomlTable(this.file, text, this.path);
        if (isDeepStrictEqual(changed(edited.#document, this.path, {}), wanted)) return edited;
      } catch {
        // The edit was made in the wrong place.
      }
    }
    const keys = Object.keys(changes).join(' and ');
    throw unusable(this.file, undefined, `${keys} cannot be edited in "${this.path.join('.')}" as it is written`);
  }
}

/** A copy with the table at `path` changed. An empty table on the way equals a missing one. */
function changed(table: unknown, [name, ...rest]: readonly string[], changes: Table): unknown {
  if (typeof table !== 'object' && table !== undefined) return table;
  const inner = name === undefined ? changes : { [name]: changed((table as Table | undefined)?.[name], rest, changes) };
  const entries = Object.entries({ ...table, ...inner }).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
