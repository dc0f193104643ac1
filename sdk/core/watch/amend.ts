import type { Hash } from '../../../shared/format/cipher.ts';
import { type Entry, isUnread, type Manifest, type SavedStep } from '../../../shared/format/record.ts';
import { TreeWriter } from '../../../shared/format/tree.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { FilesScope } from '../../kinds/files/index.ts';
import { paced } from '../../system/deadline.ts';
import { ifPresent } from '../../system/own-files.ts';
import type { LocalVault } from '../../vault/local-vault.ts';
import { sealAfter } from '../capture/after.ts';
import { putRecord } from '../capture/backup.ts';
import { Calls, type OpenCall } from '../capture/calls.ts';
import { Draft } from '../capture/draft.ts';
import { Gaps } from '../capture/gaps.ts';
import { isForetoldLoss } from '../capture/losses.ts';
import type { Amended, Head, Journal } from './journal.ts';

/** What is known of a watch as a whole, once it is over. */
export interface Verdict {
  /** Every effect was reported, so what the rules did not understand or a precaution left out no longer matters. */
  complete?: boolean;
  /** Gaps of precautions that matter all the same. */
  stillMatters?(gap: Gap): boolean;
  gaps?: Gap[];
}

/** All that a journal says. */
interface Replayed {
  head: Head;
  roots: FilesScope['roots'];
  entries: [key: string, offset: number, length: number][];
  /** Oldest first. */
  steps: SavedStep[];
  baseline?: SavedStep;
  nodes: string[];
  gaps: Gaps;
  deferred: boolean;
  chunks: [Hash, number][];
  last: Amended['amended'] | undefined;
}

/**
 * Writes the call's record again, with all that the journal holds. Returns the call as it now waits for the read after
 * it, or nothing if the journal has no head.
 */
export async function amend(vault: LocalVault, journal: Journal, verdict: Verdict = {}): Promise<OpenCall | undefined> {
  const replayed = await replay(journal);
  if (replayed === undefined) return undefined;
  const { head, last, deferred } = replayed;
  const calls = new Calls(vault);
  // After a crash the content may be a segment already.
  await ifPresent(() => journal.segment(replayed.chunks))?.publish({ durable: true });
  journal.add({ published: true });

  const draft = new Draft(vault, { nodes: calls.nodeWriter(journal.id) });
  try {
    const earlier = last && ifPresent(() => calls.nodes(last.id));
    for (const { hash } of earlier?.spans() ?? []) draft.addNode(earlier?.read(hash) as Uint8Array);
    for (const node of replayed.nodes) draft.addNode(Buffer.from(node));
    const files = replayed.roots.length > 0 ? [await filesStep(draft, journal, replayed)] : [];
    // Undo takes steps in their order, so the newest come first.
    const added = [...replayed.steps.toReversed(), ...files].map((step): SavedStep => ({ ...step, watched: true }));
    const steps = [...added, ...head.open.steps, ...(replayed.baseline ? [replayed.baseline] : [])];

    const isSettled = (gap: Gap, at: number): boolean =>
      (deferred && gap.code === 'unapproved') ||
      (verdict.complete === true && head.guesses.includes(at) && !verdict.stillMatters?.(gap));
    const before = head.gaps.filter((gap, at) => !isSettled(gap, at));
    const since = [...replayed.gaps.list(), ...(verdict.gaps ?? [])];
    const manifest: Manifest = { call: head.call, text: head.text, steps, gaps: [...before, ...since] };
    const savedSomething =
      head.whole.length > 0 || steps.some(({ capture, watched }) => (watched ? capture : capture?.count));
    const coverage = manifest.gaps.length === 0 ? 'full' : savedSomething ? 'partial' : 'none';
    const fields = { ...head.fields, id: journal.id };
    await putRecord(vault, draft, { fields, header: head.header, manifest }, coverage);

    const { lesson } = head.open;
    const open: OpenCall = {
      ...head.open,
      backup: journal.id,
      steps,
      unsaved: manifest.gaps.filter(isForetoldLoss).map(({ message }) => message),
      irreversible: manifest.gaps.some(({ code }) => code === 'irreversible'),
      lesson: lesson && { ...lesson, steps: lesson.steps.map((at) => at + added.length) },
    };
    if (last && last.id !== journal.id) await replace(vault, { ...head.open, backup: last.id }, last.steps, journal.id);
    journal.add({ amended: { id: journal.id, steps: steps.length } });
    return open;
  } finally {
    draft.discard();
  }
}

async function replay(journal: Journal): Promise<Replayed | undefined> {
  let replayed: Replayed | undefined;
  let entries: Replayed['entries'] = [];
  for await (const [line, offset, length] of journal.lines()) {
    if ('header' in line) {
      const last = line.exists ? { id: line.open.backup, steps: line.open.steps.length } : undefined;
      const lists = { roots: [], entries: [], steps: [], nodes: [], chunks: [] };
      replayed = { head: line, ...lists, gaps: new Gaps(false), deferred: false, last };
    } else if (replayed === undefined) break;
    else if ('entry' in line) entries.push([line.entry.key, offset, length]);
    else if ('amended' in line) replayed.last = line.amended;
    else if ('published' in line) replayed.chunks = [];
    else {
      append(replayed.entries, entries);
      append(replayed.roots, line.roots);
      append(replayed.steps, line.steps);
      append(replayed.nodes, line.nodes);
      append(replayed.chunks, line.chunks);
      for (const gap of line.gaps ?? []) replayed.gaps.add(gap);
      replayed.baseline ??= line.baseline;
      replayed.deferred ||= line.deferred === true;
      entries = [];
    }
  }
  return replayed;
}

function append<T>(all: T[], more: T[] = []): void {
  for (const one of more) all.push(one);
}

/** All the files that the watch saved, each as it was when the call first came to it. */
async function filesStep(draft: Draft, journal: Journal, { head, roots, entries }: Replayed): Promise<SavedStep> {
  const tree = new TreeWriter<Entry>((node) => draft.addNode(node));
  const total = { count: 0, bytes: 0 };
  let first: Entry | undefined;
  entries.sort(([a, earlier], [b, later]) => (a === b ? earlier - later : a < b ? -1 : 1));
  for await (const [at, [key, offset, length]] of paced(entries.entries())) {
    first = completed(first, journal.entryAt(offset, length));
    if (entries[at + 1]?.[0] === key) continue;
    tree.add(first);
    if (!isUnread(first)) total.count++;
    if (!isUnread(first)) total.bytes += first.content?.size ?? 0;
    first = undefined;
  }
  return {
    step: { kind: 'files', target: { paths: [] }, tier: 2, reason: 'the call was seen to change these paths' },
    capture: { scope: { ...head.scope, roots }, items: tree.finish(), ...total },
  };
}

/** A file is read again only if its content was not saved the first time. */
function completed(first: Entry | undefined, next: Entry): Entry {
  if (first === undefined || isUnread(first)) return next;
  return isUnread(next) || first.content ? first : { ...next, meta: first.meta };
}

/** A backup that is on the service cannot change, so it ends as one with no change, which names the next. */
async function replace(vault: LocalVault, call: OpenCall, steps: number, replacedBy: string): Promise<void> {
  const header = { steps: Array.from({ length: steps }, () => ({ changed: 0 })), sample: [], replacedBy };
  vault.spool.put({ part: 'after', id: call.backup, fields: await sealAfter(vault, call, header, { changed: 0 }) });
  new Calls(vault).forget(call);
}
