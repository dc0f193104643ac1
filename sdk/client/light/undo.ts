import { keepsTo, type Never } from '../../../shared/format/listed-backup.ts';
import { entryAt, type Listing } from '../../../shared/format/listing.ts';
import { changesSince, choiceOf, isReady, judgeChanges, type Verdict } from '../../../shared/format/listing-undo.ts';
import { showsNoChange } from '../../../shared/format/no-change.ts';
import type { Extent } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { segment } from '../api.ts';
import { list, save, saveAfter } from './capture.ts';
import { backupsIn, type Loaded, type LoadedStep, load, type Opened, open, streamed } from './history.ts';
import { type Machine, messageOf } from './machine.ts';
import type { Store } from './store.ts';
import type { UndoItem, UndoOptions, UndoReport } from './types.ts';

export interface Undoing {
  store: Store;
  machine: Machine;
  workspace: string;
  /** Policy's patterns as they are now. */
  never: Never;
  newId(): string;
}

type Outcome = Omit<UndoItem, 'backup' | 'kind' | 'label'>;

const AMISS = /^(?:conflict|manual|failed|lost)$/;

export async function undo(context: Undoing, options: UndoOptions): Promise<UndoReport> {
  const { store, workspace } = context;
  const { id, session, dryRun } = options;
  if (id !== undefined)
    return takeBack(context, [await open(store, await store.service.call(`GET /backups/${segment(id)}`))], options);

  /** The calls that an undo took back, each with whether it left nothing. */
  const undone = new Map<string, unknown>();
  const chosen: Opened[] = [];
  // An undo's own backup is in its call's session.
  for await (const backup of backupsIn(store, { session })) {
    const { record, header } = backup;
    if (undone.get(record.id)) continue;
    for (const one of header.undoes ?? []) undone.set(one, undone.get(one) || backup.after?.complete);
    if (record.undo || showsNoChange(record) || (record.stopped && !record.after)) continue;
    if (session !== undefined) chosen.push(backup);
    else if (header.workspace === workspace) {
      const seen = await takeBack(context, [backup], { ...options, dryRun: true });
      // What cannot be taken back is reported once, and not for a call that never reported back.
      const isAmiss = backup.after?.rebuild || !seen.ok;
      if (seen.items.some(isReady) || (isAmiss && record.after && !undone.has(record.id)))
        return dryRun ? seen : takeBack(context, [backup], options);
    }
  }
  if (chosen.length > 0) return takeBack(context, chosen, options);
  throw new Error(`There is nothing to undo ${session === undefined ? 'here' : `in session ${session}`}.`);
}

/** Takes calls back one by one, newest first. */
async function takeBack(context: Undoing, backups: Opened[], options: UndoOptions): Promise<UndoReport> {
  const job = new Job(
    context,
    options,
    backups.map(({ id }) => id),
  );
  const gaps = new Map<string, Gap>();
  for (const backup of backups) {
    const loaded = await load(context.store, backup);
    for (const gap of loaded.gaps) gaps.set(gap.message, gap);
    await job.takeBack(backup, loaded);
  }
  const items = [...job.items.values()];
  const [newest, ...earlier] = job.undos.reverse();
  return {
    backups: backups.map(({ id, header: { title }, record: { capturedAt } }) => ({ id, title, capturedAt })),
    items,
    gaps: [...gaps.values()],
    applied: !options.dryRun,
    ok: !items.some(({ status }) => AMISS.test(status)),
    undo: newest,
    ...(earlier.length > 0 && { earlier }),
  };
}

class Job {
  /** Each item once. The oldest call that changed it has the last word. */
  readonly items = new Map<string, UndoItem>();
  readonly undos: string[] = [];
  readonly #context: Undoing;
  readonly #options: UndoOptions;
  /** All the backups that are being undone. */
  readonly #ids: string[];
  /** In a dry run: what the newer calls' undos would have made of each item. */
  readonly #foreseen = new Map<string, Verdict>();

  constructor(context: Undoing, options: UndoOptions, ids: string[]) {
    [this.#context, this.#options, this.#ids] = [context, options, ids];
  }

  async takeBack(backup: Opened, loaded: Loaded): Promise<void> {
    const { store, machine, never, newId } = this.#context;
    const { id, header, after } = backup;
    const { dryRun, force, only } = this.#options;
    // Files go first, since other state is stored in them.
    const steps = loaded.steps
      .filter(({ listing, changes }) => listing && changes?.length !== 0)
      .sort((a, b) => +(b.step.kind === 'files') - +(a.step.kind === 'files'));
    const replaced = dryRun
      ? undefined
      : await save(store, machine, {
          id: newId(),
          call: { tool: 'undo', input: { id }, cwd: loaded.cwd, session: loaded.call.session },
          text: `undo ${id}: ${header.title}`,
          workspace: header.workspace,
          // The stored commands would save what policy has come to forbid since.
          steps: steps.filter(({ scope }) => keepsTo(scope, never)),
          gaps: [],
          never,
          stops: () => false,
          undoes: only?.length ? [] : [id],
          fields: { undo: true, turn: this.#ids.length > 1 ? this.undos[0] : undefined },
        });

    let complete = true;
    for (const saved of steps) {
      const { kind, reason, door } = saved.step;
      const unsaved = replaced?.steps.find(({ step, listing }) => step === saved.step && !listing);
      const items = await this.#revert(backup, loaded, saved, unsaved && !force ? replaced?.gaps : undefined).catch(
        (error): Outcome[] => [{ key: reason, action: 'restore', status: 'failed', note: messageOf(error) }],
      );
      for (const { key, action, status, note } of items) {
        const name = JSON.stringify([door, key]);
        const newer = this.items.get(name);
        complete &&= !AMISS.test(status);
        if (newer?.backup !== id || AMISS.test(status))
          this.items.set(name, { backup: id, kind, key, label: key, action, status, note });
      }
    }
    for (const { kind, label } of after?.lost ?? []) {
      if (this.#isChosen(label))
        this.items.set(label, {
          backup: id,
          kind,
          key: label,
          label,
          action: 'restore',
          status: 'lost',
          note: 'it was not saved',
        });
    }
    if (!replaced) return;
    this.undos.push(replaced.record.id);
    // The items are written, and that must be reported. At worst the call is offered for undo again.
    await saveAfter(store, machine, { ...replaced, gaps: [] }, { more: complete ? { complete } : {} }).catch(() => {});
  }

  #isChosen(key: string): boolean {
    const { only = [] } = this.#options;
    return only.length === 0 || only.some((one) => `${key}/`.startsWith(`${one.replace(/\/$/, '')}/`));
  }

  /** `unsaved` has the gaps of the undo's own backup, if that lacks this step. */
  async #revert({ after }: Opened, { cwd, read }: Loaded, saved: LoadedStep, unsaved?: Gap[]): Promise<Outcome[]> {
    const { machine } = this.#context;
    const { dryRun, force = false, approve } = this.#options;
    const { step } = saved;
    const place = JSON.stringify([step.door]);
    const now = await list(machine, saved, cwd);
    if (unsaved) throw new Error(`what is there now could not be backed up: ${unsaved.at(-1)?.message}`);
    for (const [name, { key, to }] of this.#foreseen) {
      if (name === place + key) to ? now.items.set(key, to) : now.items.delete(key);
    }
    // A call that ran at the same time casts no doubt if it is undone too.
    const isSettled = after?.rivals?.every((rival) => this.#ids.includes(rival));
    const changes =
      saved.changes?.map((change) => (isSettled ? { ...change, overlap: undefined } : change)) ??
      changesSince(saved.listing as Listing, now);
    const verdicts = judgeChanges(
      changes.filter(({ key }) => this.#isChosen(key)),
      now,
      force,
    );
    const writes = verdicts.filter(isReady);
    if (dryRun) {
      for (const write of writes) this.#foreseen.set(place + write.key, write);
      return verdicts;
    }
    if (writes.length > 0 && step.kind === 'command' && !(await approve?.(step.revert))) {
      return verdicts.map((verdict) => ({ ...verdict, status: 'manual', note: 'nobody approved its command' }));
    }

    let [failure, result]: [string | undefined, Listing] = [undefined, now];
    if (writes.length > 0) {
      const output = saved.output as Extent;
      const input = { cwd, input: choiceOf(writes, output.size), more: streamed(output, read) };
      failure = await machine.text(step.revert, input).then(() => undefined, messageOf);
      result = await list(machine, saved, cwd);
    }
    return verdicts.map((verdict) => {
      const { key, status, to } = verdict;
      if (status !== 'ready') return status === 'done' ? { ...verdict, status: 'exact' } : verdict;
      const found = entryAt(result, key);
      if (!(found && 'unread' in found) && found?.meta === to?.meta) return { ...verdict, status: 'exact' };
      // A server gives what it takes back new times or ids.
      const isWhole = !failure && String(to?.meta).startsWith('whole:');
      return { ...verdict, status: isWhole ? 'recreated' : 'failed', note: failure ?? 'it reads back differently' };
    });
  }
}
