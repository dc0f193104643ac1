import { GapError } from '../../system/gap-error.ts';
import type { Item, StoredItem } from '../driver.ts';
import { asLines, type Git } from './program.ts';

/** Up to this size, save objects even if a remote-tracking ref reaches them: the next fetch or push may move it. */
const SMALL = { commits: 500, bytes: 16 << 20 };

export interface Stake {
  /** Ids of the objects to save, with all that they reach. */
  tips: string[];
  /** Ids of the objects that will stay, with all that they reach. */
  stay: string[];
  /** Ids of the objects that will probably stay. */
  likely?: string[];
  maxBytes?: number;
}

/** A pack of what only the tips reach. Not thin: no delta depends on an object outside it. */
export async function packOf(git: Git, { tips, stay, likely = [], maxBytes }: Stake): Promise<Item> {
  const revisions = (excluded: string[]): Uint8Array => asLines([...tips, ...excluded.map((oid) => `^${oid}`)]);
  const large = likely.length > 0 && !(await isSmall(git, revisions(stay)));
  const input = revisions(large ? [...stay, ...likely] : stay);
  if (maxBytes !== undefined && (await diskUsage(git, input)) > maxBytes) {
    throw new GapError('too-large', 'its objects are larger than the setting snapshot.fileMegabytes');
  }
  const pack = ['pack-objects', '--revs', '--stdout', '-q', '--delta-base-offset', '--missing=allow-promisor'];
  return { key: 'pack', meta: {}, content: { open: () => git.stream(pack, { input }) } };
}

async function isSmall(git: Git, input: Uint8Array): Promise<boolean> {
  const commits = await git.text(['rev-list', '--count', `--max-count=${SMALL.commits}`, '--stdin'], { input });
  return Number(commits) < SMALL.commits && (await diskUsage(git, input)) <= SMALL.bytes;
}

async function diskUsage(git: Git, input: Uint8Array): Promise<number> {
  const query = ['rev-list', '--objects', '--disk-usage', '--missing=allow-promisor', '--stdin'];
  return Number(await git.text(query, { input }));
}

/** Whether these objects are there with all that they reach. What the revisions `sound` reach is taken on trust. */
export async function isConnected(git: Git, oids: string[], sound: string[] = []): Promise<boolean> {
  if (oids.length === 0) return true;
  if ((await git.existing(oids)).length < oids.length) return false;
  const input = asLines([...oids, ...sound.map((oid) => `^${oid}`)]);
  const query = ['rev-list', '--objects', '--quiet', '--missing=allow-promisor', '--stdin'];
  return (await git.try(query, { input })).status === 0;
}

export async function importPack(git: Git, payload: AsyncIterable<StoredItem>): Promise<void> {
  for await (const { key, content } of payload) {
    if (key === 'pack' && content) await git.text(['index-pack', '--stdin'], { input: content.open() });
  }
}
