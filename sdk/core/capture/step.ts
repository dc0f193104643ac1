import type { Hash } from '../../../shared/format/cipher.ts';
import { type Capture, type Entry, isUnread } from '../../../shared/format/record.ts';
import { TreeWriter } from '../../../shared/format/tree.ts';
import type { Item, Unread } from '../../kinds/driver.ts';
import { gapOf } from '../../system/gap-error.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { Unchanged } from '../../vault/cache/snapshots.ts';
import type { Draft } from './draft.ts';
import type { Gaps } from './gaps.ts';
import { type Source, stampOf } from './source.ts';

/** Large items may take only this share of a budget, so that they cannot crowd out a project's source files. */
const LARGE_ITEM_BYTES = MEGABYTE;
const LARGE_ITEMS_SHARE = 0.75;

export interface StepCapture {
  source: Source;
  draft: Draft;
  gaps: Gaps;
  /** Names the step in a gap. */
  what: string;
  /** How much content a precaution may hold. */
  budget?: number;
  trace?: Trace;
}

/** Receives the nodes and chunks of a capture as it is made. */
export interface Trace {
  node(node: Uint8Array): void;
  content(chunks: Hash[]): void;
  vouch(unchanged: Unchanged): void;
}

/** Saves one scope. Whatever goes wrong on the way is a gap, and what was read until then is kept. */
export async function captureScope(job: StepCapture): Promise<Capture> {
  const { source } = job;
  const { root: items, count, bytes } = await saveTree(job);
  const extra = source.payload();
  const payload = extra && (await saveTree({ ...job, source: extra }));
  return { scope: source.scope, items, payload: payload?.root, count, bytes: bytes + (payload?.bytes ?? 0) };
}

/** Throws only if a node cannot be written, which leaves no tree at all. */
async function saveTree(job: StepCapture): Promise<{ root: Hash; count: number; bytes: number }> {
  const { draft, trace } = job;
  const tree = new TreeWriter<Entry>((node) => {
    trace?.node(node);
    return draft.addNode(node);
  });
  const saved = { count: 0, bytes: 0 };
  for await (const entry of entries(job, saved)) {
    tree.add(entry);
    if (isUnread(entry)) continue;
    if (entry.content) trace?.content(entry.content.chunks);
    saved.count++;
    saved.bytes += entry.content?.size ?? 0;
  }
  return { root: tree.finish(), ...saved };
}

async function* entries(job: StepCapture, saved: { bytes: number }): AsyncIterable<Entry> {
  const { source, draft, gaps, what, trace, budget = Number.POSITIVE_INFINITY } = job;
  let last: string | undefined;
  try {
    for await (const item of source.items(trace?.vouch)) {
      const sizeBefore = draft.size;
      const { entry, gap } = await source.entry(withinBudget(item, saved.bytes, budget, source), draft);
      if (gap) gaps.add(gap, entry);
      if (gap?.code === 'disk-full') draft.shrinkTo(sizeBefore);
      last = entry.key;
      yield entry;
    }
  } catch (error) {
    const rest: Entry = { key: last === undefined ? '' : `${last}\0`, unread: 'rest' };
    gaps.add(gapOf(error, last === undefined ? what : `what comes after ${source.label(last)}`, 'unreachable'), rest);
    yield rest;
  }
}

export function withinBudget(item: Item | Unread, used: number, budget: number, source: Source): Item | Unread {
  if ('gap' in item) return item;
  const size = item.content?.size ?? 0;
  if (size === 0 || used + size <= (size > LARGE_ITEM_BYTES ? budget * LARGE_ITEMS_SHARE : budget)) return item;
  const message = `${source.label(item.key)} (${size} bytes) is past the setting snapshot.megabytes`;
  return { key: item.key, stamp: stampOf(item), gap: { code: 'too-large', message, blocking: true } };
}
