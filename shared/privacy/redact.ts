import { findSecrets, type Span } from './detect.ts';
import { isSecretName, isSetting } from './names.ts';

export const PLACEHOLDER = /UNREGRET_SECRET_(\d+)_/g;

/**
 * The parts of a secret that mean nothing to a shell. Only these are replaced, and the quotes, spaces and operators
 * between them stay. So hiding never changes how a command parses, and revealing is safe however deeply a step quotes.
 */
const INERT = /[^\s'"`\\$;&|<>()*?[\]{}#~][^\s'"`\\$;&|<>()*?[\]{}]*/;
/** A variable with the character that ends its name, or a substitution. In `pa$word` there is none. */
const REFERENCE = /\$\{\w+[^\w\s]{0,2}|\$\([^)]*|`[^`]*`|(?:^\$[a-z_]+|\$[A-Z_][A-Z\d_]*|^\$\d$)(?!\w)[^\w$`]?/;
const PARTS = new RegExp(`${REFERENCE.source}|(${INERT.source})`, 'g');
const LITERAL_PARTS = new RegExp(`(${INERT.source})`, 'g');

/** Each remembered secret costs a pass over every text, so their number and length are bounded. */
const MOST_REMEMBERED = 128;
const LONGEST_REMEMBERED = 256;

type Leaf = string | number;

/**
 * Replaces secrets by placeholders before a call leaves the machine, and puts them back in what returns.
 * Use one for all the rounds of one call.
 *
 * @example
 * const redactor = new Redactor(env);
 * const plan = redactor.reveal(await client.plans.create(redactor.hide(request)));
 */
export class Redactor {
  /** Secrets to hide wherever they appear: the environment's, and those seen so far that cannot be an ordinary word. */
  readonly #known = new Set<string>();
  readonly #capacity: number;
  readonly #numbers = new Map<Leaf, number>();
  readonly #secrets: Leaf[] = [];
  /** A fact must repeat its question as the planner spelled it, also where no pattern would find the secret again. */
  readonly #spellings = new Map<string, string>();
  readonly #env: Record<string, string | undefined>;

  constructor(env: Record<string, string | undefined> = {}) {
    this.#env = env;
    for (const name of Object.keys(env)) if (isSecretName(name)) this.#knowVariable(name);
    this.#capacity = this.#known.size + MOST_REMEMBERED;
  }

  /** A copy of a JSON value in which every secret is a placeholder. */
  hide<T>(value: T): T {
    // Scan every text first, so that a secret found in a later one is also hidden in the earlier ones.
    const found = new Map<string, Span[]>();
    mapLeaves(value, (leaf, isSecret) => {
      if (typeof leaf === 'number') return leaf;
      if (isSecret && !isSetting(leaf)) this.#remember(leaf);
      if (!found.has(leaf)) found.set(leaf, this.#learn(leaf));
      return leaf;
    });
    return mapLeaves(value, (leaf, isSecret) => {
      if (isSecret && !isSetting(String(leaf))) {
        return typeof leaf === 'number' ? this.#placeholder(leaf) : this.#hideParts(leaf, LITERAL_PARTS);
      }
      if (typeof leaf === 'number') return leaf;
      return this.#spellings.get(leaf) ?? this.#hideText(leaf, found.get(leaf) ?? []);
    });
  }

  /** A copy of a JSON value with the secrets back in place of this redactor's placeholders. */
  reveal<T>(value: T): T {
    return mapLeaves(value, (leaf) => {
      if (typeof leaf === 'number') return leaf;
      const whole = this.#secrets[Number(/^UNREGRET_SECRET_(\d+)_$/.exec(leaf)?.[1]) - 1];
      if (typeof whole === 'number') return whole;
      const text = leaf.replace(PLACEHOLDER, (spelled, number) => String(this.#secrets[number - 1] ?? spelled));
      if (text !== leaf) this.#spellings.set(text, leaf);
      return text;
    });
  }

  /** Text to show to a person, with `***` for each secret. */
  mask(text: string): string {
    const spans = this.#learn(text).concat(this.#occurrences(text));
    return replaceSpans(text, spans, () => '***');
  }

  #learn(text: string): Span[] {
    const found = findSecrets(text);
    // A variable used in a secret's position holds a secret, whatever its name.
    for (const span of found) {
      const [, name] = /^\$\{?(\w+)\}?$/.exec(text.slice(...span)) ?? [];
      if (name !== undefined && this.#known.size < this.#capacity) this.#knowVariable(name);
    }
    const spans = found.filter((span) => hasLiteralPart(text.slice(...span)));
    for (const span of spans) this.#remember(text.slice(...span));
    return spans;
  }

  #knowVariable(name: string): void {
    const value = Object.hasOwn(this.#env, name) ? (this.#env[name] ?? '') : '';
    // A password such as `postgres` is also a user, a scheme and a program. It is hidden only where it is a password.
    if (!isSetting(value) && !/^(.{0,5}|[a-z]{0,10})$/.test(value)) this.#known.add(value);
  }

  #remember(secret: string): void {
    const fits = secret.length >= 8 && secret.length <= LONGEST_REMEMBERED && this.#known.size < this.#capacity;
    if (fits && /\d/.test(secret) && /[a-z]/i.test(secret) && !secret.includes('$')) this.#known.add(secret);
  }

  #occurrences(text: string): Span[] {
    const spans: Span[] = [];
    for (const secret of this.#known) {
      for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
        spans.push([at, at + secret.length]);
      }
    }
    return spans;
  }

  #hideText(text: string, found: readonly Span[]): string {
    // Text that only looks like a placeholder gets one of its own, so that revealing gives it back.
    const lookalikes = Array.from(
      text.matchAll(PLACEHOLDER),
      ({ index, 0: { length } }): Span => [index, index + length],
    );
    return replaceSpans(text, [...found, ...this.#occurrences(text), ...lookalikes], (secret) =>
      this.#hideParts(secret, this.#known.has(secret) ? LITERAL_PARTS : PARTS),
    );
  }

  #hideParts(secret: string, parts: RegExp): string {
    return secret.replace(parts, (part, inert: string | undefined) =>
      inert === undefined ? part.replace(PLACEHOLDER, (text) => this.#placeholder(text)) : this.#placeholder(inert),
    );
  }

  #placeholder(secret: Leaf): string {
    if (!this.#numbers.has(secret)) this.#numbers.set(secret, this.#secrets.push(secret));
    return `UNREGRET_SECRET_${this.#numbers.get(secret)}_`;
  }
}

/** Whether there is more to a value than references such as `$TOKEN` and punctuation. */
function hasLiteralPart(value: string): boolean {
  return Array.from(value.matchAll(PARTS)).some(([, inert = '']) => /[\p{L}\p{N}]/u.test(inert));
}

/** Spans that overlap are replaced as one. */
function replaceSpans(text: string, spans: readonly Span[], replace: (secret: string) => string): string {
  const merged: [number, number][] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  const pieces = merged.map(
    ([start, end], at) => text.slice(merged[at - 1]?.[1], start) + replace(text.slice(start, end)),
  );
  return pieces.join('') + text.slice(merged.at(-1)?.[1]);
}

/** Whether `item` is the value of a secret option in an argument list, as in `["--password", "x"]`. */
export function isOptionsValue(before: unknown, item: unknown): boolean {
  const isOption = typeof before === 'string' && /^--?[\w-]+$/.test(before) && isSecretName(before);
  return isOption && typeof item === 'string' && !item.startsWith('-');
}

/** Copies a JSON value, keys included. `isSecret` holds below a secret's name, and for the `value` of such a `name`. */
function mapLeaves<T>(value: T, map: (leaf: Leaf, isSecret: boolean) => Leaf, isSecret = false): T {
  if (typeof value === 'string' || typeof value === 'number') return map(value, isSecret) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value))
    return value.map((item, at) => mapLeaves(item, map, isSecret || isOptionsValue(value[at - 1], item))) as T;
  const name = 'name' in value && typeof value.name === 'string' ? value.name : '';
  const entries = Object.entries(value).map(([key, item]) => [
    map(key, false),
    mapLeaves(item, map, isSecret || isSecretName(key === 'value' ? name : key)),
  ]);
  return Object.fromEntries(entries) as T;
}
