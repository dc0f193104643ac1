import fs from 'node:fs';
import { baseName, child, native, parent } from '../../../system/disk/paths.ts';
import { Spellings } from '../../../system/disk/spelling.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Outcome } from '../../driver.ts';
import type { FileChange } from '../disk/meta.ts';
import { stagedPath } from './write.ts';

/** How one machine's disk spells paths, and how to change that. */
export interface Speller {
  /** The spellings before anything is renamed. */
  spellings: Pick<Spellings, 'of'>;
  /** Gives an entry this other spelling of its last name. */
  respell(key: string, now: string): Promise<void> | void;
}

export function localSpeller(): Speller {
  return {
    spellings: new Spellings(),
    respell(key, now) {
      fs.renameSync(native(now), native(key));
      if (baseName(new Spellings().of(key)) === baseName(key)) return;
      // Rename in two steps: Linux treats a direct rename as one of a file onto itself, and does nothing.
      const aside = native(`${stagedPath(key)}.respelled`);
      fs.renameSync(native(now), aside);
      fs.renameSync(aside, native(key));
    },
  };
}

/**
 * On a disk that ignores case or Unicode form, an entry to restore and one to remove can be the same entry. It is
 * renamed, a folder with all its contents, and `apply` gets its remaining changes.
 */
export async function applyRespelled(
  changes: FileChange[],
  { spellings, respell }: Speller,
  apply: (changes: FileChange[]) => Promise<Outcome[]>,
): Promise<Outcome[]> {
  const spelled = new Map<string, string>();
  for (const { key, from } of changes) {
    const now = from ? key : spellings.of(key);
    if (now !== key) spelled.set(key, now);
  }
  if (spelled.size === 0) return apply(changes);

  const byKey = new Map(changes.map((change) => [change.key, change]));
  /** The new key of each entry that was paired, by its old one. */
  const paired = new Map<string, string>();
  const afterRenames = (path: string): string =>
    paired.get(path) ?? (path === '/' ? path : child(afterRenames(parent(path)), baseName(path)));
  const refused = new Map<string, Outcome>();
  for (const [key, now] of spelled) {
    const leaving = byKey.get(now);
    if (leaving === undefined || leaving.to || paired.has(now)) continue;
    try {
      if (baseName(now) !== baseName(key)) await respell(key, child(parent(key), baseName(now)));
    } catch (error) {
      for (const one of [key, now]) refused.set(one, { key: one, status: 'failed', detail: messageOf(error) });
    }
    paired.set(now, key);
  }

  const merged = new Map<string, FileChange>();
  for (const { key: old, from, to } of changes.filter(({ key }) => !refused.has(key))) {
    const key = to ? old : afterRenames(old);
    const other = merged.get(key);
    merged.set(key, { key, from: from ? { ...from, key } : other?.from, to: to ?? other?.to });
  }
  const written = await apply([...merged.values()].sort((a, b) => (a.key < b.key ? -1 : 1)));
  const outcomes = new Map(written.map((outcome) => [outcome.key, outcome]));

  return changes.map(({ key, to }): Outcome => {
    const outcome = { ...(refused.get(key) ?? outcomes.get(to ? key : afterRenames(key))), key } as Outcome;
    // An entry kept in a renamed folder is no longer under this key, and must not be reported as removed.
    if (!to) return outcome.status !== 'applied' && !paired.has(key) ? { ...outcome, final: true } : outcome;
    const place = afterRenames(parent(spelled.get(key) ?? key));
    if (outcome.status !== 'applied' || place === parent(key)) return outcome;
    return { key, status: 'recreated', detail: `its folder is now spelled ${place}` };
  });
}
