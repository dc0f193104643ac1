import type { AfterFields, BackupFields } from '../protocol/backups/backup.ts';
import type { Policy } from '../protocol/backups/policy.ts';
import type { Gap } from '../protocol/planning/gap.ts';
import type { Step } from '../protocol/planning/step.ts';
import type { Hash } from './cipher.ts';
import { encodeDocument } from './json.ts';
import { type Difference, entriesOf, type Listing } from './listing.ts';
import type { AfterHeader, Extent, ItemEntry, SavedStep } from './record.ts';
import type { Keyed } from './tree.ts';

/** How commands' output is stored with its listings. The light SDK writes this, and the service for plain HTTP. */

/** The kind under which such a step is stored, so that no other driver takes the output for its own items. */
export const OUTPUT_KIND = 'output';

const MOST_NODE_ENTRIES = 2000;
const MOST_SAMPLED = 20;
const LONGEST_SAMPLE = 300;

export type Never = Policy['privacy']['neverCapture'];

/** All that it takes to write a step's scripts again. */
export interface OutputScope extends Pick<Step, 'kind' | 'target' | 'reason' | 'precaution'> {
  never: Never;
  pins: string;
  /** The backup's id. Each output holds one moment, so undo must never join two scopes. */
  id: string;
}

export type KeepChunk = (chunk: Uint8Array) => Promise<Hash>;

/** Stores entries, given in key order, under one level of branches. */
export async function writeTree<One extends Keyed>(entries: readonly One[], keep: KeepChunk): Promise<Hash> {
  if (entries.length <= MOST_NODE_ENTRIES) return keep(encodeDocument({ entries }));
  const branches = [];
  for (let at = 0; at < entries.length; at += MOST_NODE_ENTRIES) {
    const leaf = entries.slice(at, at + MOST_NODE_ENTRIES);
    branches.push({ key: leaf.at(-1)?.key, node: await writeTree(leaf, keep) });
  }
  return keep(encodeDocument({ branches }));
}

export function storedStep({ kind, target, ...rest }: Step): Step {
  return { ...rest, kind: OUTPUT_KIND, target: { kind, target, door: rest.door } };
}

export function plannedStep(stored: Step): Step {
  return { ...stored, ...stored.target };
}

/** The listing is the step's items, and the output is its payload. */
export async function listedStep(
  step: Step,
  {
    listing,
    output,
    ...about
  }: Pick<OutputScope, 'id' | 'never'> & { listing: Listing; output: Omit<ItemEntry, 'key'> },
  keep: KeepChunk,
): Promise<SavedStep> {
  const { kind, target, reason, precaution } = step;
  const scope: OutputScope = { kind, target, reason, precaution, pins: listing.pins, ...about };
  const items = await writeTree(entriesOf(listing), keep);
  const payload = await writeTree([{ key: OUTPUT_KIND, ...output }], keep);
  const bytes = (output.content as Extent).size;
  return { step: storedStep(step), capture: { scope, items, payload, count: listing.items.size, bytes } };
}

/** Whether scripts that were written for a scope leave out all that policy forbids now. */
export function keepsTo(scope: Partial<OutputScope> | undefined, never: Partial<Never>): boolean {
  return Object.entries(never).every(([name, all]) =>
    all.every((one) => scope?.never?.[name as keyof Never].includes(one)),
  );
}

export function gapsOf({ precaution }: Step, { gaps }: Listing): Gap[] {
  return gaps.map((gap) => ({ ...gap, blocking: gap.blocking && !precaution }));
}

/** The clear fields that follow from a backup's steps and gaps. */
export function fieldsOf(
  steps: readonly SavedStep[],
  gaps: readonly Gap[],
): Pick<BackupFields, 'tiers' | 'kinds' | 'coverage' | 'gaps' | 'items' | 'bytes'> {
  const captures = steps.flatMap(({ capture }) => capture ?? []);
  return {
    tiers: [...new Set(steps.map(({ step }) => step.tier))].sort(),
    // Retention depends on the kinds, so record those of the plan's steps.
    kinds: [...new Set(steps.map(({ step }) => plannedStep(step).kind))],
    coverage: gaps.length === 0 ? 'full' : captures.length > 0 ? 'partial' : 'none',
    gaps: [...new Set(gaps.map(({ code }) => code))],
    items: captures.reduce((sum, { count }) => sum + count, 0),
    bytes: captures.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

/** An after record. A step's difference is `null` if its state could not be listed again. */
export async function afterRecord(
  differences: readonly (Difference | null)[],
  gaps: readonly Gap[],
  keep: KeepChunk,
): Promise<{ header: AfterHeader; fields: Pick<AfterFields, 'changed' | 'lost' | 'partial'> }> {
  const steps: AfterHeader['steps'] = [];
  for (const difference of differences) {
    const changed = difference?.changes.length ?? 0;
    steps.push(difference && { changed, changes: changed ? await writeTree(difference.changes, keep) : undefined });
  }
  const known = differences.flatMap((difference) => difference ?? []);
  const keys = known.flatMap(({ changes }) => changes.map(({ key }) => key));
  const foretold = gaps.filter(({ blocking, stamped }) => blocking && !stamped);
  const lost = [
    ...known.flatMap((difference) => difference.lost),
    ...foretold.map(({ message }) => ({ kind: 'gap', label: message, event: 'unsaved' as const })),
  ];
  const shortLost = lost
    .slice(0, MOST_SAMPLED)
    .map((loss) => ({ ...loss, label: loss.label.slice(0, LONGEST_SAMPLE) }));
  const rebuilds = known.flatMap(({ rebuild }) => rebuild).length;
  const sample = keys.filter((key) => key.length <= LONGEST_SAMPLE).slice(0, MOST_SAMPLED);
  return {
    header: { steps, sample, lost: lost[0] && shortLost, rebuild: rebuilds > 0 || undefined },
    fields: {
      changed: keys.length + lost.length + rebuilds,
      lost: lost.length || undefined,
      partial: known.length < differences.length || undefined,
    },
  };
}
