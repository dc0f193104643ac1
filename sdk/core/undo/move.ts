import type { ChangeEntry, Entry, Manifest } from '../../../shared/format/record.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';

/** What a key has before its path, if anything: `sqlite:`, `npm:`. */
const KIND_PREFIX = /^[a-z-]+:(?=\/(?!\/))/;

/** Where the folder is in which a backup was made. */
export interface Place {
  path: string;
  /** The folder was not found, and an unrelated one is at this path. */
  displaced?: boolean;
}

/** A project's folder has another path than when a backup was made. This reads the backup as if it were made there. */
export class Move {
  constructor(
    readonly from: string,
    readonly to: string,
  ) {}

  get back(): Move {
    return new Move(this.to, this.from);
  }

  /** A path or an item's key. Any other text stays as it is. */
  of(text: string): string {
    const prefix = KIND_PREFIX.exec(text)?.[0] ?? '';
    return isAt(text, prefix + this.from) ? prefix + this.to + text.slice(prefix.length + this.from.length) : text;
  }

  manifest(manifest: Manifest): Manifest {
    const steps = manifest.steps.map((saved) => (isOnThisDisk(saved.step) ? this.#throughout(saved) : saved));
    return { ...manifest, call: { ...manifest.call, cwd: this.of(manifest.call.cwd) }, steps };
  }

  /** A tree's entries from the key `start` on, in the order of their new keys. What was at the new path is left out. */
  async *tree<One extends Entry | ChangeEntry>(
    read: (from: string) => AsyncIterable<One>,
    start = '',
  ): AsyncIterable<One> {
    let prefix = '';
    for await (const { key } of read('')) {
      prefix = KIND_PREFIX.exec(key)?.[0] ?? '';
      break;
    }
    const [from, to] = [prefix + this.from, prefix + this.to];
    const stayed = without(read, start, (key) => [from, to].find((root) => isAt(key, root)));
    const moved = within(
      read,
      from,
      start <= to ? from : start.startsWith(to) ? from + start.slice(to.length) : undefined,
    );
    let next = await stayed.next();
    for await (const entry of moved) {
      const key = to + entry.key.slice(from.length);
      for (; !next.done && next.value.key < key; next = await stayed.next()) yield next.value;
      yield withKey(entry, key);
    }
    for (; !next.done; next = await stayed.next()) yield next.value;
  }

  #throughout<Value>(value: Value): Value {
    if (typeof value === 'string') return this.of(value) as Value;
    if (Array.isArray(value)) return value.map((one) => this.#throughout(one)) as Value;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, one]) => [this.of(name), this.#throughout(one)]),
    ) as Value;
  }
}

/** Beyond ssh or in a container, the same path is another folder. */
export function isOnThisDisk({ door = [] }: Step): boolean {
  return door.every(({ via }) => via === 'sudo');
}

/** Terraform's keys go on with `#`. */
function isAt(key: string, root: string): boolean {
  const next = key.charAt(root.length);
  return key.startsWith(root) && (next === '' || next === '/' || (next === '#' && !key.startsWith('/')));
}

async function* within<One extends { key: string }>(
  read: (from: string) => AsyncIterable<One>,
  root: string,
  start: string | undefined,
): AsyncIterable<One> {
  for await (const entry of start === undefined ? [] : read(start)) {
    if (entry.key >= pastAll(root)) return;
    if (isAt(entry.key, root)) yield entry;
  }
}

/** Jumps over the contents of each folder that `rootOf` names, so that they are not fetched. */
async function* without<One extends { key: string }>(
  read: (from: string) => AsyncIterable<One>,
  start: string,
  rootOf: (key: string) => string | undefined,
): AsyncGenerator<One, void> {
  for await (const entry of read(start)) {
    const root = rootOf(entry.key);
    if (root === undefined) yield entry;
    else if (entry.key.startsWith(`${root}/`)) return yield* without(read, pastAll(root), rootOf);
  }
}

/** `0` is the character after `/`. */
function pastAll(root: string): string {
  return `${root}0`;
}

function withKey<One extends Entry | ChangeEntry>(entry: One, key: string): One {
  const { before, after } = entry as ChangeEntry;
  return { ...entry, key, ...(before && { before: { ...before, key } }), ...(after && { after: { ...after, key } }) };
}
