import type { Hash } from './cipher.ts';
import { decodeDocument, encodeDocument } from './json.ts';
import { Damaged, FORMAT_VERSION } from './primitives.ts';

/** A node ends after a key whose hash says so, so that equal runs of entries make equal nodes in every backup. */
const AVERAGE_FAN_OUT = 128;
const MOST_NODE_CHARACTERS = 1 << 20;

export interface Keyed {
  key: string;
}

/** A subtree, and the last key in it. */
interface Branch extends Keyed {
  node: Hash;
}

type Node<Entry> = { entries: Entry[] } | { branches: Branch[] };

export type ReadChunk = (hash: Hash) => Promise<Uint8Array>;

interface Level {
  members: string[];
  characters: number;
  lastKey: string;
}

const encoder = new TextEncoder();

/** Stores entries, given in key order, as a tree of chunks. Keeps only one open node per level in memory. */
export class TreeWriter<Entry extends Keyed> {
  readonly #levels: Level[] = [];

  constructor(private readonly write: (node: Uint8Array) => Hash) {}

  add(entry: Entry): void {
    this.#push(0, entry);
  }

  finish(): Hash {
    if (this.#levels.length === 0) return this.write(encodeDocument({ entries: [] }));
    for (let height = 0; height < this.#levels.length - 1; height++) {
      if (this.#level(height).members.length > 0) this.#push(height + 1, this.#close(height));
    }
    return this.#close(this.#levels.length - 1).node;
  }

  #level(height: number): Level {
    this.#levels[height] ??= { members: [], characters: 0, lastKey: '' };
    return this.#levels[height];
  }

  #push(height: number, member: Entry | Branch): void {
    const level = this.#level(height);
    const json = JSON.stringify(member);
    level.members.push(json);
    level.characters += json.length;
    level.lastKey = member.key;
    // A node of one branch would only make the tree taller.
    if (height > 0 && level.members.length === 1) return;
    if (level.characters >= MOST_NODE_CHARACTERS || endsNode(member.key, height)) {
      this.#push(height + 1, this.#close(height));
    }
  }

  #close(height: number): Branch {
    const level = this.#level(height);
    const members = level.members.splice(0).join(',');
    level.characters = 0;
    const json = `{"version":${FORMAT_VERSION},"${height === 0 ? 'entries' : 'branches'}":[${members}]}`;
    return { key: level.lastKey, node: this.write(encoder.encode(json)) };
  }
}

function endsNode(key: string, height: number): boolean {
  let hash = 0x811c9dc5 + height;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 16) % AVERAGE_FAN_OUT === 0;
}

/** The entries from key `from` on, in order. It reads only the nodes that it passes through. */
export async function* readTree<Entry extends Keyed>(root: Hash, read: ReadChunk, from = ''): AsyncIterable<Entry> {
  for await (const entries of leaves<Entry>(root, read, from)) {
    for (const entry of entries) if (entry.key >= from) yield entry;
  }
}

async function* leaves<Entry>(hash: Hash, read: ReadChunk, from: string): AsyncIterable<Entry[]> {
  const node = decodeNode<Entry>(await read(hash));
  if ('entries' in node) yield node.entries;
  else for (const branch of node.branches) if (branch.key >= from) yield* leaves<Entry>(branch.node, read, from);
}

/** A node's children: the nodes below it, or its entries. */
export function readNode<Entry>(bytes: Uint8Array): { nodes: Hash[]; entries: Entry[] } {
  const node = decodeNode<Entry>(bytes);
  return 'entries' in node
    ? { nodes: [], entries: node.entries }
    : { nodes: node.branches.map((branch) => branch.node), entries: [] };
}

function decodeNode<Entry>(bytes: Uint8Array): Node<Entry> {
  const node = decodeDocument<Node<Entry>>(bytes, 'a tree node');
  const members: unknown = 'entries' in node ? node.entries : node.branches;
  if (Array.isArray(members) && members.every((member) => typeof member?.key === 'string')) return node;
  throw new Damaged('a tree node is damaged');
}
