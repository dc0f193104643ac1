import { createHmac, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateFolder, readDisposable, renewFolder, writeWhole } from '../../system/own-files.ts';

/** Past this many words for a host, the oldest are forgotten. */
const MOST_WORDS = 4096;
const REQUEST_MILLISECONDS = 24 * 3600 * 1000;

/** The hash of a host, and the hashes of words for that host. */
type Pairs = Record<string, string[]>;

/**
 * Records which words, such as tokens, may be sent to which hosts. Stores only keyed hashes. Concurrent writers may
 * lose an entry, which only makes a capture wait for approval again.
 */
export class Ledger {
  readonly #folder: string;
  #key: Buffer | undefined;

  constructor(ownFolder: string) {
    this.#folder = path.join(ownFolder, 'allowed');
  }

  allows(host: string, words: readonly string[]): boolean {
    const allowed = new Set(readDisposable<string[]>(path.join(this.#folder, this.#hash(host))));
    return words.every((word) => allowed.has(this.#hash(host, word)));
  }

  allow(host: string, words: readonly string[]): void {
    this.#add(this.#hashed(host, words));
  }

  /** Notes what a call's capture was not allowed to send, for `grant`. */
  request(call: string, host: string, words: readonly string[]): void {
    const file = this.#requestOf(call);
    const pairs = this.#hashed(host, words, readDisposable<Pairs>(file));
    renewFolder(path.dirname(file), REQUEST_MILLISECONDS);
    writeWhole(file, JSON.stringify(pairs), { durable: false });
  }

  /** The call ran, so the person allowed all that it asked for. */
  grant(call: string): void {
    const pairs = readDisposable<Pairs>(this.#requestOf(call));
    if (pairs === undefined) return;
    this.#add(pairs);
    fs.rmSync(this.#requestOf(call), { force: true });
  }

  #requestOf(call: string): string {
    return path.join(this.#folder, 'requests', call);
  }

  #hashed(host: string, words: readonly string[], earlier: Pairs = {}): Pairs {
    const name = this.#hash(host);
    return { ...earlier, [name]: [...(earlier[name] ?? []), ...words.map((word) => this.#hash(host, word))] };
  }

  #add(pairs: Pairs): void {
    for (const [host, words] of Object.entries(pairs)) {
      const file = path.join(this.#folder, host);
      const [earlier, added] = [new Set(readDisposable<string[]>(file)), new Set(words)];
      if (words.every((word) => earlier.has(word))) continue;
      const all = [...[...earlier].filter((word) => !added.has(word)), ...added];
      writeWhole(file, JSON.stringify(all.slice(-MOST_WORDS)), { durable: false });
    }
  }

  #hash(...parts: string[]): string {
    this.#key ??= this.#readKey();
    return createHmac('sha256', this.#key).update(JSON.stringify(parts)).digest('hex').slice(0, 24);
  }

  #readKey(): Buffer {
    const file = path.join(this.#folder, 'key');
    makePrivateFolder(this.#folder);
    if (!fs.existsSync(file)) writeWhole(file, randomBytes(32), { once: true });
    return fs.readFileSync(file);
  }
}
