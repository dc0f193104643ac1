import { type ChangeEntry, type Entry, isUnread } from '../../../shared/format/record.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import { PRESUMED_RUNNING_MILLISECONDS } from '../capture/calls.ts';
import { savedItem } from '../capture/source.ts';
import type { Context } from '../context.ts';
import type { History } from './history.ts';
import { type Claim, type Doubt, sameEntry } from './judge.ts';
import { Part } from './part.ts';
import type { StoredBackup } from './stored.ts';

/** Another call's step, and those of its recorded changes that are in question. */
interface Neighbour {
  part: Part;
  changes: Map<string, ChangeEntry>;
}

/**
 * Decides which changes are a call's own. An after record only notes that there was a doubt. By the time of an undo,
 * the records of the other calls usually settle it.
 */
export class Attribution {
  readonly #undoing: Set<string>;
  readonly #parts = new Map<string, Promise<Part[] | undefined>>();
  #since: Promise<StoredBackup[]> | undefined;

  constructor(
    private readonly context: Context,
    private readonly history: History,
    /** The backups that are being undone together, newest first. */
    private readonly backups: StoredBackup[],
  ) {
    this.#undoing = new Set(backups.map(({ id }) => id));
  }

  /** In key order. `alsoChanging` tells the items that the undo of a newer call is about to write. */
  async claimsOf(part: Part, alsoChanging: (key: string) => boolean): Promise<Claim[]> {
    const { backup, step } = part;
    const recorded = await part.recorded();
    const claims = (recorded ?? []).map((change): Claim => Object.assign(change, { doubt: change.overlap }));
    settleMoves(claims);
    if (backup.after?.unreported) {
      for (const claim of claims) if (claim.doubt !== 'outside') claim.doubt = 'unreported';
    } else await this.#settleOverlaps(part, claims);
    // A snapshot around a long job, such as a dev server, shows the work of all the calls that were made meanwhile.
    const isOpen = ({ doubt }: Claim): boolean =>
      !backup.isReported || (doubt === 'unseen' && step.precaution === true);
    const left = new Set(await this.#lessOthersWork(part, claims.filter(isOpen), backup.record.after?.capturedAt));
    const sure = claims.filter((claim) => !isOpen(claim) || left.has(claim));

    const background = backup.after?.ongoing ?? (await backup.manifest()).call.background;
    if (recorded && (!backup.after?.ongoing || backup.after.steps[part.index]?.final)) return sure;
    const { watched } = (await backup.manifest()).steps[part.index] ?? {};
    const doubt: Doubt = background && (step.precaution || watched) ? 'ongoing' : 'unreported';
    const differing = await part.differing(alsoChanging);
    for (const { key } of claims) differing.delete(key);
    const open = Array.from(
      differing,
      ([key, before]): Claim => ({ key, before, after: { key, unread: 'key' }, doubt }),
    );
    return [...sure, ...(await this.#lessOthersWork(part, open))].sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  /** A call that ran at the same time casts no doubt if it is undone too, or if it saw no such change. */
  async #settleOverlaps(part: Part, claims: Claim[]): Promise<void> {
    const contested = claims.filter(({ doubt }) => doubt === 'shared' || doubt === 'theirs');
    const ids = part.backup.after?.rivals?.filter((id) => !this.#undoing.has(id)).sort();
    if (contested.length === 0 || ids === undefined) return;
    const keys = new Set(contested.map(({ key }) => key));
    const rivals: Neighbour[] = [];
    for (const id of ids) {
      const parts = await this.#partsOf(id, () => this.history.find(id));
      if (parts === undefined) return;
      rivals.push(...(await neighboursAmong(parts, part, keys)));
    }
    for (const claim of contested) claim.doubt = doubtAmong(rivals, part, claim);
  }

  /**
   * For a call whose end was not seen. The next call that changed an item saved it first, and that is the latest state
   * in which this call can have left it.
   */
  async #lessOthersWork(part: Part, claims: Claim[], until?: string): Promise<Claim[]> {
    const { record, id } = part.backup;
    const open = new Map(claims.map((claim) => [claim.key, claim]));
    const explained = new Set<Claim>();
    for (const other of open.size > 0 ? await this.#callsSince() : []) {
      const overlaps = other.id > id || (other.record.after?.capturedAt ?? '') > record.capturedAt;
      const sameDisk = other.isOwn || other.record.vault === record.vault;
      if (other.id === id || !overlaps || !sameDisk || (until && other.record.capturedAt > until)) continue;
      if (!other.isReported || other.surelyLeftAlone((key) => open.has(key))) continue;
      const mayBeEither = !other.record.undo && !part.backup.isReported;
      const parts = (await this.#partsOf(other.id, async () => other)) ?? [];
      for (const { part: theirs, changes } of await neighboursAmong(parts, part, open)) {
        for (const { key, before, overlap } of changes.values()) {
          const claim = open.get(key);
          const contested =
            (overlap === 'shared' || overlap === 'theirs') && (other.after?.rivals?.includes(id) ?? true);
          // A snapshot that ran beside this call may have seen what this call named.
          if (!claim || (contested && theirs.step.precaution && !part.step.precaution)) continue;
          if (!sameEntry(part.driver, claim.before, before)) claim.after = before;
          // Either call may have made the change. Report it here, but leave it to the undo of the one known to have
          // run.
          else if (mayBeEither && !this.#undoing.has(other.id)) claim.doubt = 'theirs';
          else explained.add(claim);
          open.delete(key);
        }
      }
    }
    return claims.filter((claim) => !explained.has(claim));
  }

  /** Oldest first, from the first that can have overlapped the oldest of these backups. */
  #callsSince(): Promise<StoredBackup[]> {
    const list = async (): Promise<StoredBackup[]> => {
      const from = Date.parse(this.backups.at(-1)?.record.capturedAt ?? '') - PRESUMED_RUNNING_MILLISECONDS;
      const found: StoredBackup[] = [];
      for await (const backup of this.history.available({ changed: true })) {
        if (Date.parse(backup.record.capturedAt) < from) break;
        found.push(backup);
      }
      return found.reverse();
    };
    this.#since ??= list();
    return this.#since;
  }

  /** `undefined` if the backup cannot be had. */
  #partsOf(id: string, open: () => Promise<StoredBackup>): Promise<Part[] | undefined> {
    const parts =
      this.#parts.get(id) ??
      open()
        .then((backup) => Part.of(this.context, backup))
        .catch(() => undefined);
    this.#parts.set(id, parts);
    return parts;
  }
}

async function neighboursAmong(parts: Part[], own: Part, keys: { has(key: string): boolean }): Promise<Neighbour[]> {
  const found: Neighbour[] = [];
  for (const part of parts.filter(({ namespace }) => namespace === own.namespace)) {
    const changes = ((await part.recorded().catch(ignoreDamage)) ?? []).filter(({ key }) => keys.has(key));
    found.push({ part, changes: new Map(changes.map((change) => [change.key, change])) });
  }
  return found;
}

function doubtAmong(rivals: Neighbour[], { driver, step }: Part, { key, before, after }: Claim): Doubt | undefined {
  const same = (a: Entry | undefined, b: Entry | undefined): boolean =>
    !isUnread(a) && !isUnread(b) && sameEntry(driver, a, b);
  const named = rivals.flatMap(({ part, changes }) =>
    part.backup.isReported && !part.step.precaution ? (changes.get(key) ?? []) : [],
  );
  const [first, last] = [named.at(0), named.at(-1)];
  if (step.precaution && first && last && same(first.before, before) && same(last.after, after)) return 'theirs';

  const mayHaveChanged = ({ part, changes }: Neighbour): boolean => {
    const unread = !part.hasAfter || (part.backup.after?.ongoing && !part.step.precaution);
    const counts = step.precaution || !part.step.precaution;
    const seen = changes.has(key) || part.backup.after?.lost?.some(({ label }) => label === part.label(key));
    return Boolean(counts && (seen || (unread && (driver.covers?.(part.capture.scope, key) ?? true))));
  };
  return rivals.some(mayHaveChanged) ? 'shared' : undefined;
}

/** A file that was moved from one saved place to another is not the only copy: undo puts its content back there. */
function settleMoves(claims: Claim[]): void {
  const moved = claims.filter(({ doubt }) => doubt === 'moved');
  const digestOf = (entry: Entry | undefined): string | undefined =>
    entry && !isUnread(entry) ? savedItem(entry).content?.digest : undefined;
  const saved = new Set(moved.length > 0 ? claims.map(({ before }) => digestOf(before)) : []);
  for (const claim of moved) if (saved.has(digestOf(claim.after))) claim.doubt = undefined;
}
