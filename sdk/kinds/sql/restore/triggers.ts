import type { Outcome } from '../../driver.ts';
import type { Catalog, Session, Trigger } from '../dialect.ts';
import { keysAt } from '../tables.ts';
import type { RowWriter } from './row-writer.ts';
import { SideEffects } from './side-effects.ts';

/**
 * The triggers' original effects are already among the changes, so an undo disables them. If this user may not do that,
 * they fire, and their writes are reverted in the same transaction.
 */
export class TriggerControl {
  readonly outcomes: Outcome[] = [];
  readonly #muted = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly rows: RowWriter,
  ) {}

  /** Muting commits, so it must run before any row is locked or written. */
  async mute(catalog: Catalog): Promise<void> {
    const { mute } = this.session.dialect;
    const due = this.#due(catalog);
    if (!mute || due.length === 0) return;
    const earlier = catalog.triggers.filter(({ name }) => this.#muted.has(name));
    this.#muted.clear();
    for (const name of await mute(this.session, [...earlier, ...due])) this.#muted.add(name);
  }

  async without(catalog: Catalog, work: () => Promise<void>): Promise<void> {
    const { session, rows } = this;
    const paused: Trigger[] = [];
    for (const trigger of this.#due(catalog)) {
      const { pause } = trigger;
      if (pause && (await session.attempt(() => session.run(pause))) === undefined) paused.push(trigger);
    }
    const isLive = (trigger: Trigger): boolean => !paused.includes(trigger);
    const effects = new SideEffects(session, catalog, rows, this.#firing(catalog).filter(isLive));
    await effects.watch(this.#due(catalog).filter(isLive));
    await work();
    await session.run(session.dialect.settle ?? '');
    for (const outcome of await effects.takeBack()) this.outcomes.push(outcome);
    await session.run(paused.map(({ resume }) => resume).join('\n'));
  }

  #firing({ triggers }: Catalog): Trigger[] {
    return triggers.filter(({ name, pause }) => (this.session.dialect.mute ? !this.#muted.has(name) : pause));
  }

  /** The triggers that the remaining row writes may fire. */
  #due(catalog: Catalog): Trigger[] {
    const writes = new Set<string>();
    for (const { does, table } of this.rows.pending) writes.add(`${does} ${table}`);
    for (const table of catalog.tables.values()) {
      // A row whose parent turns out to be gone is removed again.
      if (writes.has(`insert ${table.id}`) && keysAt(catalog, 'child', table).length > 0)
        writes.add(`delete ${table.id}`);
    }
    return this.#firing(catalog).filter(({ table, events }) => events.some((event) => writes.has(`${event} ${table}`)));
  }
}
