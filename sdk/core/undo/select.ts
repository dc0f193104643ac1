import fs from 'node:fs';
import path from 'node:path';
import { isUnread } from '../../../shared/format/record.ts';
import { isWithin } from '../../system/disk/paths.ts';
import type { Claim } from './judge.ts';
import type { Part } from './part.ts';
import { isAtOrBelow } from './spellings.ts';

/** What `--only` takes: a path with all below it, an item as the preview names it, or a table by its plain name. */
export class Selection {
  /** The names that may be a table's. One that exists as a path here means that path. */
  readonly tables: string[];
  readonly #paths: ((key: string) => boolean)[];

  constructor(
    private readonly only: string[],
    cwd: string,
  ) {
    this.#paths = only.map((text) => isAtOrBelow(path.resolve(cwd, text)));
    this.tables = only.filter((text) => !/^\.*\//.test(text) && !fs.existsSync(path.resolve(cwd, text)));
  }

  /** Whether a key or a label is selected. With no names, all are. */
  has(name: string): boolean {
    const { only } = this;
    return only.length === 0 || this.#paths.some((holds) => holds(name)) || only.some((one) => isWithin(name, one));
  }

  of(part: Part): Part['changes'] {
    const { changes, driver, capture } = part;
    if (this.only.length === 0 || driver.livesIn?.(capture.scope).some((file) => this.has(file))) return changes;
    const named = new Set(this.tables.flatMap((table) => ofTable(part, changes, table)));
    return changes.filter((change) => named.has(change) || this.has(change.key) || this.has(part.label(change.key)));
  }
}

export function ofTable<One extends Claim>({ driver, capture }: Part, changes: One[], table: string): One[] {
  if (!driver.keysNamed) return [];
  const items = changes.map(({ key, before, after }) => ({
    key,
    meta: (before ?? (isUnread(after) ? undefined : after))?.meta,
  }));
  const keys = new Set(driver.keysNamed(table, items, capture.scope));
  return changes.filter(({ key }) => keys.has(key));
}
