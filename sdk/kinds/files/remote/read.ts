import { commandLine } from '../../../../shared/shell/quote.ts';
import { asSpelled } from '../../../system/disk/spelling.ts';
import type { Door } from '../../../system/doors/door.ts';
import { batches } from '../../common/batches.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { Omissions } from '../../common/omissions.ts';
import { type Member, members } from '../../common/tar/archive.ts';
import { Bytes } from '../../common/tar/bytes.ts';
import { nanosecondsOf } from '../../common/tar/pax.ts';
import type { Unread } from '../../driver.ts';
import type { FileEntry } from '../disk/meta.ts';
import type { FilesScope } from '../scope/scope.ts';
import { LARGE_FILE_BYTES, LIST } from './listing.ts';
import { listJudged } from './rebuildable.ts';
import { denied, type Selected, STAMP_WANTED, select } from './select.ts';
import { Shell } from './shell.ts';
import { remoteSpellings } from './spelling.ts';
import { PACK } from './tar.ts';

/** Upper bound on the size of one member's headers. */
const HEADER_BYTES = 128 << 10;
const TORN = /changed as we read it|File shrank|[Ff]ile truncated|Read error|Input\/output error/;

export function openReader(door: Door): Promise<Shell> {
  return Shell.open(door, `${PACK}\n${LIST}`);
}

/** Everything in a scope, in key order, over one connection: `find` lists it, and `tar` sends what is wanted. */
export async function* readRemote(named: FilesScope, shell: Shell): AsyncIterable<FileEntry> {
  try {
    const roots = named.roots.map(({ path }) => path);
    const spellings = await remoteSpellings(shell, roots);
    const scope = asSpelled(named, spellings);
    const omissions = new Omissions(scope);
    const selected = select(scope, await listJudged(shell, scope), spellings.folds);
    const unstamped = selected.filter((one): one is Unread => 'gap' in one && one.stamp === STAMP_WANTED);
    const skipped = unstamped.map(({ key }) => key);
    const stamps = await shell.ask('stamps', skipped);
    for (const [at, one] of unstamped.entries()) one.stamp = stamps[at] || undefined;
    for (const batch of batches(selected, ({ key }) => key)) {
      for await (const found of readBatch(batch, shell)) {
        const size = 'gap' in found ? 0 : (found.content?.size ?? 0);
        const gap = omissions.tooLarge(found.key, size);
        yield gap && 'meta' in found ? { key: found.key, gap, stamp: `${size}:${found.meta.mtime}` } : found;
      }
    }
    const complaints = await shell.fields(String.raw`printf '%s\0' "$said"`);
    const torn = complaints.flatMap((said) => said.split('\n')).filter((line) => TORN.test(line));
    // Torn files are known only after streaming, so report them under a key that sorts last and that no file has.
    if (torn.length > 0) yield { key: '0', gap: { code: 'unstable', message: torn.join('; '), blocking: true } };
  } finally {
    await shell.close();
  }
}

async function* readBatch(batch: (Selected | Unread)[], shell: Shell): AsyncIterable<FileEntry> {
  const wanted = batch.filter((one): one is Selected => !('gap' in one) && one.locked === undefined);
  const described = new Map<string, Member | undefined>();
  for (const { key } of wanted.filter(isOnlyDescribed)) described.set(key, await firstHeader(key, shell));

  const sent = members(new Bytes(shell.stream(packing(wanted.filter((one) => !isOnlyDescribed(one))))));
  const archive = sent[Symbol.asyncIterator]();
  let next: IteratorResult<Member> | undefined;
  for (const one of batch) {
    if ('gap' in one) yield one;
    else if (one.locked !== undefined) yield lockedItem(one);
    else if (described.has(one.key)) yield itemOf(one, described.get(one.key));
    else {
      next ??= await archive.next();
      const member = !next.done && next.value.path === one.key ? next.value : undefined;
      yield itemOf(one, member);
      if (member) next = undefined;
    }
  }
  next ??= await archive.next();
  if (!next.done) throw new Error(`tar sent ${next.value.path}, which was not asked for`);
}

/** Tar sends the content of a file only under the first of its names, so another name starts another archive. */
function packing(entries: Selected[]): string {
  const archives: string[][] = [];
  const inodes = new Set<string | undefined>();
  for (const { key, numbers } of entries) {
    if (archives.length === 0 || (numbers && inodes.has(numbers.inode))) {
      archives.push([]);
      inodes.clear();
    }
    archives.at(-1)?.push(`.${key}`);
    inodes.add(numbers?.inode);
  }
  const commands = archives.map((names) => commandLine(['pack', ...names]));
  return `cd /; { said="$said\n$({ :\n${commands.join('\n')}\n} 2>&1 >&3)"; } 3>&1`;
}

function isOnlyDescribed({ withContent, numbers }: Selected): boolean {
  return !withContent && (numbers?.size ?? 0) >= LARGE_FILE_BYTES;
}

/** Reads only the header of a large file whose content is not wanted. */
async function firstHeader(path: string, shell: Shell): Promise<Member | undefined> {
  const script = `cd /; ${commandLine(['pack', `.${path}`])} 2>/dev/null | head -c ${HEADER_BYTES}`;
  const bytes = new Bytes(shell.stream(script));
  const first = await members(bytes)[Symbol.asyncIterator]().next();
  await bytes.skipTo(Number.POSITIVE_INFINITY);
  return first.value;
}

function itemOf({ key, type, withContent, numbers, rebuild }: Selected, member: Member | undefined): FileEntry {
  if (member?.meta.type !== type) {
    return { key, gap: { code: 'unreadable', message: `${key} was listed, but tar did not send it`, blocking: true } };
  }
  const { meta, size, open } = member;
  // `ls` does not tell the device.
  if (numbers && numbers.links > 1) Object.assign(meta, { inode: `:${numbers.inode}`, links: numbers.links });
  if (rebuild) return { key, meta: { ...meta, rebuild }, incidental: true };
  return withContent ? { key, meta, content: { size, open } } : { key, meta };
}

/** An entry that cannot be opened still has a mode to put back, as after `chmod 0`. */
function lockedItem({ key, type, locked = '' }: Selected): FileEntry {
  const [, mode, uid, gid, time] = /^([0-7]+) (\d+) (\d+) (-?[\d.]+)$/.exec(locked) ?? [];
  if (mode === undefined || time === undefined) return { key, gap: denied(key) };
  const numbers = { mode: Number.parseInt(mode, 8), uid: Number(uid), gid: Number(gid) };
  return { key, meta: { type: type as FileMeta['type'], ...numbers, mtime: nanosecondsOf(time) } };
}
