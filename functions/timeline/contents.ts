import { plannedStep } from '../../shared/format/listed-backup.ts';
import type { ChangeEntry, Entry, StepAfter } from '../../shared/format/record.ts';
import { describeLoss, shownItems } from '../../shared/format/shown.ts';
import { type ReadChunk, readTree } from '../../shared/format/tree.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import { Contents, type OpenedBackup, type ShownItem, type ShownStep } from '../../shared/protocol/backups/timeline.ts';
import { audit } from '../records/audit.ts';
import { readBackup } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import type { Service } from '../service.ts';
import { StoreError } from '../storage/store-error.ts';
import { ChunkFinder, OutOfReach, USUAL_LIMITS } from './chunks.ts';
import { entryOf, Opener, type Unsealed } from './opener.ts';
import { markUndone } from './undone.ts';

const MOST_ITEMS_A_STEP = 100;

/** Lists what a backup saved and why: names and sizes, never content. Audited even if the backup stays locked. */
export async function openBackup(service: Service, caller: Caller, id: string): Promise<OpenedBackup> {
  const [opener, { packs, ...backup }] = await Promise.all([
    Opener.for(service, caller),
    readBackup(service, caller, id),
  ]);
  await audit(service, caller, 'backup.open', { backup: id, vault: backup.vault, member: backup.member });
  const opened = await opener.unseal(backup);
  const entry = entryOf(backup, opened);
  if (typeof opened === 'string') return entry;
  await markUndone(service, caller, opener, [entry]);
  try {
    const finder = new ChunkFinder(service, caller.org, { ...backup, packs }, opened.cipher, USUAL_LIMITS);
    return { ...entry, contents: Contents.parse(await contentsOf(opened, finder)) };
  } catch (error) {
    if (error instanceof OutOfReach) return entry;
    if (error instanceof StoreError) throw error;
    // A client wrote everything that was read, so any other error means that the backup is damaged.
    return { ...entry, locked: 'damaged' };
  }
}

async function contentsOf({ header, after }: Unsealed, finder: ChunkFinder): Promise<Contents> {
  const manifest = await finder.manifest(header);
  const redactor = new Redactor();
  // A secret that the call gives away is then masked wherever it appears.
  redactor.hide(manifest.call.input);
  const plain = header.plain !== undefined;
  const steps: ShownStep[] = [];
  for (const [index, { step, capture }] of manifest.steps.entries()) {
    const stepAfter = after?.steps[index] ?? undefined;
    const items = capture && !plain ? await firstItems(capture.items, stepAfter, finder.read) : [];
    steps.push({
      kind: header.listed ? plannedStep(step).kind : step.kind,
      tier: step.tier,
      reason: redactor.mask(step.reason),
      count: capture?.count ?? 0,
      bytes: capture?.bytes ?? 0,
      changed: stepAfter?.changed,
      items: items.map((item) => ({ ...item, key: redactor.mask(item.key) })),
    });
  }
  const gaps = manifest.gaps.map((gap) => ({ ...gap, message: redactor.mask(gap.message) }));
  const lost = (after?.lost ?? []).map((loss) => redactor.mask(describeLoss(loss)));
  return { call: manifest.text, cwd: manifest.call.cwd, plain, steps, gaps, lost };
}

async function firstItems(saved: string, after: StepAfter | undefined, read: ReadChunk): Promise<ShownItem[]> {
  const changes = after && (after.changes ? readTree<ChangeEntry>(after.changes, read) : []);
  const items: ShownItem[] = [];
  try {
    for await (const item of shownItems(changes, () => readTree<Entry>(saved, read))) {
      if (items.push(item) === MOST_ITEMS_A_STEP) break;
    }
  } catch (error) {
    if (!(error instanceof OutOfReach)) throw error;
  }
  return items;
}
