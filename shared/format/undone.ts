import type { AfterHeader, Header } from './record.ts';

interface Seen {
  id: string;
  header: Pick<Header, 'plain'>;
  after?: AfterHeader;
  /** For an undo's own backup: all the backups that it undid. */
  undoes?: string[];
  /** Whether the installation that asks made the backup. */
  isOwn: boolean;
}

/** Tells which backups are undone, when it is shown each one from the newest back. */
export class UndoneBy {
  readonly #finished = new Map<string, Seen[]>();
  readonly #begun = new Set<string>();

  /** The id of the undo that reverted this backup's call and was not itself undone, if any. Plain backups have none. */
  see(backup: Seen): string | undefined {
    const { id, header, after, undoes = [] } = backup;
    // An undo on another machine wrote to that machine's disk.
    const counts = (undo: Seen): boolean => undo.isOwn || !backup.isOwn;
    const undo = header.plain ? undefined : this.#finished.get(id)?.findLast(counts);
    if (undo) return undo.id;
    for (const begun of undoes) this.#begun.add(begun);
    const unfinished = new Set(after?.unfinished);
    const all = after?.complete || after?.unfinished ? undoes.filter((one) => !unfinished.has(one)) : after?.undone;
    for (const undone of all ?? []) {
      this.#finished.set(undone, [...(this.#finished.get(undone) ?? []), backup]);
    }
    return undefined;
  }

  /** Whether an undo that still stands took this backup's call back, wholly or in part. */
  hasBegun({ id }: Pick<Seen, 'id'>): boolean {
    return this.#begun.has(id);
  }
}
