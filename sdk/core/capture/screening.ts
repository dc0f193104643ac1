import type { Hash } from '../../../shared/format/cipher.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import {
  type AfterHeader,
  type ChangeEntry,
  type Entry,
  type Header,
  isUnread,
  type Loss,
  type Manifest,
  type SavedStep,
} from '../../../shared/format/record.ts';
import { type Keyed, type ReadChunk, readTree, TreeWriter } from '../../../shared/format/tree.ts';
import type { BackupFields } from '../../../shared/protocol/backups/backup.ts';
import type { Forbidden, Screen } from '../../kinds/driver.ts';
import { errorCode } from '../../system/errors.ts';
import { ignoreDamage, openSealed, readManifest } from '../../vault/chunks.ts';
import type { LocalVault } from '../../vault/local-vault.ts';
import type { Pending } from '../../vault/spool/spool.ts';
import type { KnownPolicy } from '../account/policy.ts';
import { Draft } from './draft.ts';
import { Gaps } from './gaps.ts';

/** A record's sealed part is small. These limits fit the losses into the space that its `sample` had. */
const MOST_LOSSES_NAMED = 6;
const LONGEST_LABEL = 300;

/**
 * Takes out of a waiting record what the policy has come to forbid since its capture, and names that in a gap. The
 * record is replaced in the spool, and screening it again changes nothing. Returns whether anything was taken out.
 */
export async function screen(
  { policy, home }: { policy: KnownPolicy; home: string },
  vault: LocalVault,
  record: Pending,
  waiting: Pending[],
  read: ReadChunk,
): Promise<boolean> {
  const { id } = record;
  const backup = waiting.find((one) => one.id === id && one.part === 'backup')?.fields as BackupFields | undefined;
  if (!policy.forbiddenSince(id) && !(await isOfUndo(vault, record))) return false;
  const draft = new Draft(vault);
  try {
    const { sealed } = backup ?? (await committed(vault, id)) ?? {};
    // Without the sealed header, the record's keys can't be screened, so drop it. Undo is safe without an after record.
    if (sealed === undefined) {
      vault.spool.removeRecord(record);
      return true;
    }
    const header = await openSealed(vault.keys.cipher, 'backup', id, sealed);
    // An undo reads the scopes of the backups that it takes back, with the patterns that those were made under.
    const never = policy.forbiddenSince(header.undoes ? (header.undoes.toSorted()[0] ?? '') : id);
    if (!never) return false;
    const manifest = await readManifest(header.manifest, read);
    const { screenFor } = await import('../../kinds/forbidden.ts');
    const screens = manifest.steps.map(({ step, capture }) => capture && screenFor(step, capture, { never, home }));
    const screening = new Screening(vault, draft, read, await Promise.all(screens));
    const screened = await (record.part === 'after'
      ? screening.after(record, manifest)
      : screening.backup(record, header, manifest));
    if (!screened) return false;
    await draft.publish();
    vault.spool.put(screened);
    return true;
  } catch (error) {
    ignoreDamage(error);
    // An unreadable record can't be screened, so it must not be uploaded.
    vault.spool.setRecordAside(record);
    return true;
  } finally {
    draft.discard();
  }
}

async function isOfUndo({ keys }: LocalVault, record: Pending): Promise<boolean> {
  if (record.part === 'backup') return Boolean(record.fields.undo);
  const header = await openSealed(keys.cipher, 'after', record.id, record.fields.sealed).catch(ignoreDamage);
  return Boolean(header?.complete ?? header?.undone ?? header?.unfinished);
}

async function committed({ client, writeOnly }: LocalVault, id: string): Promise<BackupFields | undefined> {
  try {
    return writeOnly ? undefined : await client.backups.get(id);
  } catch (error) {
    if (['not-found', 'backup-gone'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

class Screening {
  constructor(
    private readonly vault: LocalVault,
    private readonly draft: Draft,
    private readonly read: ReadChunk,
    /** A screen for each step that has a capture. */
    private readonly screens: (Screen | undefined)[],
  ) {}

  async backup(record: Pending & { part: 'backup' }, header: Header, manifest: Manifest): Promise<Pending | undefined> {
    const steps: SavedStep[] = [];
    const gaps = [...manifest.gaps];
    for (const [at, saved] of manifest.steps.entries()) {
      const names = new Set<string>();
      steps.push(await this.#step(saved, this.screens[at], names));
      const found = new Gaps(saved.step.precaution === true);
      for (const name of names) {
        found.add({
          code: 'excluded',
          message: `policy never captures ${name}, so it was taken out of this backup`,
          blocking: true,
        });
      }
      gaps.push(...found.list());
    }
    if (gaps.length === manifest.gaps.length) return undefined;
    const total = (field: 'count' | 'bytes'): number =>
      steps.reduce((sum, { capture }) => sum + (capture?.[field] ?? 0), 0);
    const sealed = await this.#seal(record, {
      ...header,
      manifest: this.draft.addDocument({ ...manifest, steps, gaps }),
    });
    const coverage = total('count') > 0 ? 'partial' : 'none';
    const codes = [...new Set([...record.fields.gaps, 'excluded' as const])];
    return {
      ...record,
      fields: { ...record.fields, coverage, gaps: codes, items: total('count'), bytes: total('bytes'), sealed },
    };
  }

  /** What the call destroyed of the forbidden state is now a loss. The record's count of changes stays. */
  async after(record: Pending & { part: 'after' }, manifest: Manifest): Promise<Pending | undefined> {
    const header = await openSealed(this.vault.keys.cipher, 'after', record.id, record.fields.sealed);
    const steps: AfterHeader['steps'] = [];
    const losses = new Map<string, Loss>();
    for (const [
      at,
      {
        step: { kind, reason },
      },
    ] of manifest.steps.entries()) {
      const step = header.steps[at] ?? null;
      const isForbidden: Screen = this.screens[at] ?? (() => ({ name: reason }));
      let changed = 0;
      const keep = (change: ChangeEntry): ChangeEntry | undefined => {
        const label = (isForbidden() ?? isForbidden(change.key))?.name;
        if (label === undefined) changed++;
        else if (change.before) losses.set(label, { kind, label, event: change.after ? 'modified' : 'removed' });
        return label === undefined ? change : undefined;
      };
      const changes = step?.changes && (await this.#rewrite(step.changes, keep));
      steps.push(changes === step?.changes ? step : { ...step, changed, changes: changed > 0 ? changes : undefined });
    }
    if (steps.every((step, at) => step === (header.steps[at] ?? null))) return undefined;
    const named = [...losses.values()].filter(({ label }) => label.length <= LONGEST_LABEL).slice(0, MOST_LOSSES_NAMED);
    const lost = [...(header.lost ?? []), ...named];
    const sealed = await this.#seal(record, {
      ...header,
      steps,
      sample: [],
      repeats: undefined,
      lost: lost.length > 0 ? lost : undefined,
    });
    return {
      ...record,
      fields: { ...record.fields, lost: (record.fields.lost ?? 0) + losses.size || undefined, sealed },
    };
  }

  async #step(saved: SavedStep, isForbidden: Screen | undefined, names: Set<string>): Promise<SavedStep> {
    const { step, capture } = saved;
    if (!capture || !isForbidden) return saved;
    let whole: Forbidden | undefined = isForbidden();
    let { count, bytes } = capture;
    let lastRange: string | undefined;
    const keep = (entry: Entry): Entry | undefined => {
      if (isUnread(entry) && entry.unread === 'rest') return entry;
      const found = isForbidden(entry.key);
      if (!found) return entry;
      if (!found.range) whole ??= found;
      if (!isUnread(entry)) {
        names.add(found.name);
        count--;
        bytes -= entry.content?.size ?? 0;
      }
      if (found.range?.key === lastRange) return undefined;
      lastRange = found.range?.key;
      return found.range && { ...found.range, gap: 'excluded' };
    };
    const items = whole ? capture.items : await this.#rewrite(capture.items, keep);
    if (!whole) return { step, capture: { ...capture, items, count, bytes } };
    names.add(whole.name);
    return { step };
  }

  async #rewrite<One extends Keyed>(root: Hash, keep: (entry: One) => One | undefined): Promise<Hash> {
    const tree = new TreeWriter<One>((node) => this.draft.addNode(node));
    for await (const entry of readTree<One>(root, this.read)) {
      const kept = keep(entry);
      if (kept) tree.add(kept);
    }
    return tree.finish();
  }

  async #seal({ part, id }: Pending, header: Header | AfterHeader): Promise<string> {
    return Buffer.from(await this.vault.keys.cipher.sealRecord(part, id, encodeDocument(header))).toString('base64');
  }
}
