import { withoutMark } from '../../format/text.ts';
import { setOf } from '../../shell/rules/reader.ts';
import { OF_COLLECTION, OF_DATABASE } from './methods.ts';
import type { MongoEffect } from './target.ts';
import { isMark, pairsOf, type Token, tokensOf } from './tokens.ts';
import { Values } from './values.ts';

/** What a script for MongoDB's shell does. */
export interface Reading {
  effects: MongoEffect[];
  /** Every database that the script uses. `undefined` stands for an unknown one. */
  databases: (string | undefined)[];
  /** Why the script may do more than is listed here. */
  doubt?: string;
  /** The script removes a user or a role, which no backup holds. */
  dropsLogin?: boolean;
}

/** `null` is a name that is known only when the script runs. */
interface Place {
  /** Absent for the one that `db` stands for. */
  database?: string | null;
  collection?: string | null;
}

/** Syntax, and functions and methods that reach no server and no file. */
const HARMLESS =
  setOf(`if for while switch catch function return typeof await async of in print printjson printjsononeline
  tojson log error warn info table quit exit sleep ObjectId ISODate Date NumberInt NumberLong NumberDecimal Int32 Long Double
  Decimal128 UUID BinData Timestamp MinKey MaxKey RegExp Error Set Map String Number Boolean parseInt parseFloat stringify
  parse keys values entries from isArray floor ceil round random min max abs now getTime toISOString toString toFixed forEach
  map filter reduce some every includes indexOf join split slice concat push add has get set trim replace toLowerCase
  toUpperCase startsWith endsWith repeat padStart padEnd toArray pretty sort limit skip count itcount size next hasNext
  projection hint batchSize maxTimeMS collation explain`);
/** Names through which a script can reach a database or the machine without using `db`. */
const ESCAPES =
  setOf(`eval Function globalThis global this process require import fs os child_process load connect Mongo
  rs sh sp config snippet constructor Reflect with`);
/** Control-flow tokens. With any of them, statements may not run exactly once and in order. */
const BRANCHES = setOf('if for while do switch try function => ? && || ?? {');
const MOST_DATABASES = 16;

/** `start` is the database that the shell connects to. */
export function readScript(source: string, start: string): Reading {
  const text = withoutMark(source)
    .replace(/^#!.*/, '')
    .replace(/^[ \t]*use[ \t]+([\w-]+)[ \t]*(?:;|\r?$)/gm, 'use("$1");')
    .replace(/^[ \t]*(?:show[ \t]+\w+|it|exit|quit)[ \t;]*\r?$/gm, ';');
  const tokens = tokensOf(text);
  const pairs = tokens && pairsOf(tokens);
  if (tokens && pairs) return new Reader(tokens, pairs, start).read();
  return { effects: [], databases: [undefined], doubt: 'a script for MongoDB cannot be read' };
}

/** Follows each chain that starts at `db`, and makes sure that nothing else is called that could write. */
class Reader {
  readonly #values: Values;
  readonly #found: { effect: MongoEffect; follows: boolean }[] = [];
  readonly #aliases = new Map<string, Place>();
  readonly #functions = new Set<string>();
  /** The tokens that a chain has accounted for. */
  readonly #explained = new Set<number>();
  /** What `db` has stood for, the latest last. */
  readonly #current: (string | undefined)[];
  readonly #others = new Set<string | undefined>();
  readonly #branches: boolean;
  #doubt: string | undefined;
  #dropsLogin = false;

  constructor(
    private readonly tokens: readonly Token[],
    private readonly pairs: ReadonlyMap<number, number>,
    start: string,
  ) {
    this.#values = new Values(tokens, pairs);
    this.#current = [start];
    this.#branches = tokens.some((token, at) => this.#isBranch(token, at));
  }

  read(): Reading {
    const { tokens } = this;
    for (const [at, { kind, text }] of tokens.entries()) {
      if (kind === 'name' && text === 'function' && tokens[at + 1]?.kind === 'name') {
        this.#functions.add(tokens[at + 1]?.text ?? '');
      }
    }
    for (const at of tokens.keys()) if (!this.#explained.has(at)) this.#visit(at);
    // A function may use an alias that is made further down.
    for (const at of tokens.keys()) {
      if (!this.#explained.has(at) && this.#isVariable(at) && this.#aliases.has(tokens[at]?.text ?? ''))
        this.#chain(at);
    }

    const candidates = [...new Set(this.#current)];
    const branches = candidates.length > 1 && this.#branches;
    const effects = this.#found.flatMap(({ effect, follows }) => {
      if (!follows || !branches) return [effect];
      return (candidates.length > MOST_DATABASES ? [undefined] : candidates).map((database) => ({
        ...effect,
        database,
      }));
    });
    return {
      effects,
      databases: [...new Set([...candidates, ...this.#others])],
      doubt: this.#doubt,
      dropsLogin: this.#dropsLogin,
    };
  }

  #isBranch({ kind, text }: Token, at: number): boolean {
    if (kind === 'string' || !BRANCHES.has(text)) return false;
    return text !== '{' || isMark(this.tokens[at - 1], ')');
  }

  /** A name that is no property and no key. */
  #isVariable(at: number): boolean {
    const [before, token, after] = [this.tokens[at - 1], this.tokens[at], this.tokens[at + 1]];
    return token?.kind === 'name' && !isMark(before, '.', '?.') && !(isMark(before, '{', ',') && isMark(after, ':'));
  }

  #visit(at: number): void {
    const { kind, text } = this.tokens[at] as Token;
    const called = isMark(this.tokens[at + 1], '(');
    const isVariable = this.#isVariable(at);
    if (isVariable && (text === 'db' || this.#aliases.has(text))) {
      if (!isMark(this.tokens[at + 1], '=')) this.#chain(at);
      else if (!this.#startsChain(at + 2)) this.#unsure(`what ${text} is set to`, true);
    } else if (isVariable && text === 'use' && called) this.#current.push(this.#nameIn(at + 1) ?? undefined);
    else if (kind === 'name' && ESCAPES.has(text) && (isVariable || text === 'constructor')) {
      const onlyVariables = text === 'process' && this.tokens[at + 2]?.text === 'env';
      if (!onlyVariables) this.#unsure(`what it does with ${text}`, true);
    } else if (kind === 'name' && called) {
      if (!HARMLESS.has(text) && !this.#functions.has(text)) this.#unsure(`${text}()`);
    } else if (called && isMark(this.tokens[at], ']', '?.')) this.#unsure('a function that it picks as it runs');
  }

  #startsChain(at: number): boolean {
    const text = this.tokens[at]?.text ?? '';
    return this.#isVariable(at) && (text === 'db' || this.#aliases.has(text));
  }

  #chain(start: number): void {
    const { tokens } = this;
    this.#explained.add(start);
    const place: Place = { ...this.#aliases.get(tokens[start]?.text ?? '') };
    const deeper = (name: string | null): void => {
      const { collection } = place;
      place.collection = collection === undefined ? name : collection && name && `${collection}.${name}`;
    };
    let at = start + 1;
    for (;;) {
      if (isMark(tokens[at], '[')) {
        deeper(this.#nameIn(at));
        at = (this.pairs.get(at) ?? at) + 1;
        continue;
      }
      const { kind, text: name = '' } = tokens[at + 1] ?? {};
      if (!isMark(tokens[at], '.') || kind !== 'name') break;
      this.#explained.add(at + 1);
      at += 2;
      if (!isMark(tokens[at], '(')) {
        deeper(name);
        continue;
      }
      if (place.collection === undefined && name === 'getCollection') deeper(this.#nameIn(at));
      else if (place.collection === undefined && name === 'getSiblingDB') {
        place.database = this.#nameIn(at);
        this.#others.add(place.database ?? undefined);
      } else {
        this.#call(place, name, at);
        return;
      }
      at = (this.pairs.get(at) ?? at) + 1;
    }
    this.#assign(start, at, place);
  }

  /** A chain that calls nothing must be the whole value of a variable, or it could be used anywhere. */
  #assign(start: number, end: number, place: Place): void {
    const [name, next] = [this.tokens[start - 2]?.text ?? '', this.tokens[end]];
    const whole = next === undefined || next.kind === 'name' || isMark(next, ';', ',');
    if (!whole || !isMark(this.tokens[start - 1], '=') || !this.#isVariable(start - 2) || this.#aliases.has(name)) {
      this.#unsure('a database or a collection that it passes on');
    } else if (name !== 'db') {
      // Where `db` changes in a branch, what it stands for at this line is not known.
      const settled = this.#current.length === 1 || !this.#branches;
      const current = settled ? (this.#current.at(-1) ?? null) : undefined;
      this.#aliases.set(name, { ...place, database: place.database === undefined ? current : place.database });
      this.#explained.add(start - 2);
    } else if (place.collection !== undefined) this.#unsure('what db is set to', true);
    else if (place.database !== undefined) this.#current.push(place.database ?? undefined);
  }

  #call({ database, collection }: Place, name: string, open: number): void {
    const methods = collection === undefined ? OF_DATABASE : OF_COLLECTION;
    const effects = Object.hasOwn(methods, name) ? methods[name]?.(this.#values.within(open)) : undefined;
    this.#dropsLogin ||= /^drop(?:User|Role|AllUsers|AllRoles)$/.test(name);
    if (effects === undefined) this.#unsure(`this ${name}()`, /^(?:getMongo|adminCommand)$/.test(name));
    const here = { database: (database === undefined ? this.#current.at(-1) : database) ?? undefined };
    for (const effect of effects ?? []) {
      const follows = database === undefined && effect.database === undefined;
      this.#found.push({ effect: { ...here, collection: collection ?? undefined, ...effect }, follows });
    }
  }

  #nameIn(open: number): string | null {
    const [name] = this.#values.within(open);
    return typeof name === 'string' ? name : null;
  }

  #unsure(what: string, anywhere = false): void {
    this.#doubt ??= `no rule knows ${what} in a script for MongoDB`;
    if (anywhere) this.#others.add(undefined);
  }
}
