import type { ChangeEntry } from '../../shared/format/record.ts';
import { describeLoss } from '../../shared/format/shown.ts';
import { readTree } from '../../shared/format/tree.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type { Lock } from '../../shared/protocol/backups/timeline.ts';
import { isShortFor } from '../../shared/protocol/ids.ts';
import { readBackup } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import type { Service } from '../service.ts';
import { StoreError } from '../storage/store-error.ts';
import { ChunkFinder, type ReadLimits } from './chunks.ts';
import type { Unsealed } from './opener.ts';

/** A request starts on no further backup after this many reads of the stores. */
const MOST_READS = 300;
/** Limits for one backup: about 35,000 changed files. A machine's own service has none. */
const SHARED_LIMITS: ReadLimits = { packs: 2000, reads: MOST_READS, bytes: 24 << 20 };
const NO_LIMITS: ReadLimits = { packs: Infinity, reads: Infinity, bytes: Infinity };
/** What it takes to find a backup's packs. */
const READS_TO_OPEN = 5;
const LONGEST_KEY = 1000;

/** A match, with the item that completed it; no match; or none in the part that could be read. */
export type Finding = { found?: string } | 'absent' | 'unsearched';

/** One request's search of backups for words. It reads a backup's packs only if its record cannot tell. */
export class Search {
  readonly #words: string[];
  #reads = 0;

  constructor(
    private readonly service: Service,
    private readonly caller: Caller,
    text: string | undefined,
  ) {
    this.#words = folded(text ?? '').match(/\S+/g) ?? [];
  }

  get isEmpty(): boolean {
    return this.#words.length === 0;
  }

  get isSpent(): boolean {
    return this.#reads >= MOST_READS;
  }

  async look(backup: Backup, opened: Unsealed | Lock): Promise<Finding> {
    let missing = this.#words.filter((word) => !isShortFor(word, backup.id));
    if (missing.length === 0) return {};
    const completes = (text: string): boolean => {
      const inside = folded(text);
      missing = missing.filter((word) => !inside.includes(word));
      return missing.length === 0;
    };
    if (typeof opened === 'string') return 'unsearched';
    const { title, workspace } = opened.header;
    if (completes(`${title}\n${workspace}\n${opened.prompt ?? ''}`)) return {};
    try {
      let hasSecret = title.includes('***');
      for await (const { text, key } of this.#inside(backup, opened)) {
        hasSecret ||= Boolean(text?.includes('***'));
        if (!completes(text ?? key ?? '')) continue;
        // A key may repeat a secret of the call's, which only the call as it was made could hide.
        return { found: key === undefined || hasSecret ? undefined : new Redactor().mask(key).slice(0, LONGEST_KEY) };
      }
    } catch (error) {
      // A client wrote all that was read, so any other error means that the backup is too large, or damaged.
      if (error instanceof StoreError) throw error;
      return 'unsearched';
    }
    return listsAllChanges(backup, opened) ? 'absent' : 'unsearched';
  }

  /** The rest of a long call, and the keys of all that it changed. */
  async *#inside(backup: Backup, { header, after, cipher }: Unsealed): AsyncIterable<{ text?: string; key?: string }> {
    const { service, caller } = this;
    let finder: ChunkFinder | undefined;
    const packs = async (): Promise<ChunkFinder> => {
      const limits = service.machine ? NO_LIMITS : SHARED_LIMITS;
      finder ??= new ChunkFinder(service, caller.org, await readBackup(service, caller, backup.id), cipher, limits);
      return finder;
    };
    try {
      if (header.title.endsWith('…')) yield { text: (await (await packs()).manifest(header)).text };
      if (!after) return;
      for (const key of [...after.sample, ...(after.lost ?? []).map(describeLoss)]) yield { key };
      if (after.sample.length === after.steps.reduce((sum, step) => sum + (step?.changed ?? 0), 0)) return;
      for (const tree of after.steps.flatMap((step) => step?.changes ?? [])) {
        for await (const { key } of readTree<ChangeEntry>(tree, (await packs()).read)) yield { key };
      }
    } finally {
      if (finder) this.#reads += READS_TO_OPEN + finder.reads;
    }
  }
}

/** A call that was not read afterwards has no list of changes, and a record names only its first losses. */
function listsAllChanges({ stopped, kinds, after: clear }: Backup, { after }: Unsealed): boolean {
  if (!after) return !clear && (stopped === true || kinds.length === 0);
  return !after.steps.includes(null) && (after.lost?.length ?? 0) >= (clear?.lost ?? 0);
}

/** macOS spells an accented letter in a file's name as two characters, and a keyboard as one. */
function folded(text: string): string {
  return text.normalize().toLowerCase();
}
