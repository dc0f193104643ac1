import fs from 'node:fs';
import { canonicalJson } from '../../../shared/format/json.ts';
import { KINDS } from '../../../shared/kinds/registry.ts';
import type { FileEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { resolveFiles } from '../../kinds/files/index.ts';
import { native, physical } from '../../system/disk/paths.ts';
import { type After, type AfterOptions, recordAfter } from '../capture/after.ts';
import { Calls, type OpenCall } from '../capture/calls.ts';
import { type Context, limitsFor, policyOf } from '../context.ts';
import { maskGaps } from '../title.ts';
import { amend, type Verdict } from './amend.ts';
import { addBaseline } from './baseline.ts';
import { FileEffects, type Surroundings } from './file-effects.ts';
import type { Ignored } from './ignored.ts';
import { type Head, type Journal, nextId } from './journal.ts';
import type { EffectPlan } from './planning.ts';
import { Refused, Saving } from './saving.ts';
import { type Seen, sightingOf } from './sighting.ts';

/**
 * The part of a watch that goes into one backup. That is all of it, unless the call leaves a job that is still running
 * when its backup is needed.
 */
export class Period {
  readonly saving: Saving;
  readonly files: FileEffects;
  /** The steps that are saved with no gap, oldest first. */
  readonly saved: Step[];
  /** The steps and gaps that are in the backup already. */
  readonly #known: Set<string>;
  /** Some files were left to a step that stands for their writer. An edit by hand in one is not saved. */
  passedOverFiles = false;
  /** The call, as its backup now stands. */
  open: OpenCall;
  /** The programs that the first `seen` of the saved steps stand for. */
  readonly #writers: { names: RegExp[]; seen: number } = { names: [], seen: 0 };
  readonly #calls: Calls;
  readonly #ignored: Ignored;
  #isInBackground: boolean;

  constructor(
    private readonly context: Context,
    readonly journal: Journal,
    readonly head: Head,
    around: Pick<Surroundings, 'ignored' | 'silence' | 'isKernelWatching'>,
  ) {
    this.#ignored = around.ignored;
    journal.add(head);
    const { open, call, scope, gaps, whole } = head;
    this.open = open;
    // A call that was stopped for a gap runs only because a person accepted the loss.
    const refuses = policyOf(context).onGap !== 'warn' && !open.stopped;
    this.saving = new Saving(context, journal, scope, { refuses, mask: (found) => maskGaps(found, call, context.env) });
    this.saved = open.steps.flatMap(({ step }, at) => (whole.includes(at) ? step : []));
    this.#calls = new Calls(context.account.vault);
    this.#isInBackground = !head.exists;
    for (const saved of open.steps)
      this.saving.made.before(saved, async (hash) => this.#calls.nodes(this.open.backup).read(hash));
    this.#known = new Set(this.saved.map(nameOf));
    const leftOut = gaps.filter(({ code }) => code === 'rebuildable');
    this.files = new FileEffects({
      ...around,
      saving: this.saving,
      scope,
      isLeftOut: (folder) => leftOut.some((gap) => isAbout(gap, folder)),
      saveAgain: async (path) => {
        const reason = 'someone else changed this file while the call ran';
        await this.saving.steps([{ kind: 'files', target: { paths: [{ path }] }, tier: 2, reason }], []);
      },
    });
  }

  /** Saves what an effect's plan names. Throws `Refused` if the effect must not happen. */
  async follow({ steps, gaps, paths = [], onlyRemoves }: EffectPlan): Promise<void> {
    const isIgnored = (path: string): boolean => this.#ignored.has(physical(path)) || this.saving.isNew(physical(path));
    const isDisposable = (step: Step): boolean =>
      !step.door?.length && KINDS.some((kind) => kind.pathsOf?.(step)?.every(isIgnored));
    const fresh = steps.filter((step) => !this.#known.has(nameOf(step)) && !isDisposable(step));
    const untold = gaps.filter(({ message }) => !this.#known.has(message));
    if (fresh.length + untold.length > 0) {
      for (const step of await this.saving.steps(fresh, untold)) this.saved.push(step);
      for (const name of [...fresh.map(nameOf), ...untold.map(({ message }) => message)]) this.#known.add(name);
    }
    if (paths.length === 0) return;
    const limits = limitsFor(this.context, {});
    for (const { path, recursive, metadata, moved } of resolveFiles({ paths }, limits).roots) {
      const exists = fs.lstatSync(native(path), { throwIfNoEntry: false });
      const does = !exists ? 'create' : metadata ? 'attributes' : moved ? 'move' : onlyRemoves ? 'remove' : 'replace';
      if (!this.#ignored.has(path)) await this.saveFile({ does, path, recursive });
    }
  }

  /** Whether a saved step stands for all that this program does to files, as the installed packages do for dpkg. */
  standsFor(program: () => string): boolean {
    for (const step of this.saved.slice(this.#writers.seen))
      this.#writers.names.push(...KINDS.flatMap((kind) => kind.writersOf?.(step) ?? []));
    this.#writers.seen = this.saved.length;
    const stands = this.#writers.names.some((name) => name.test(program()));
    this.passedOverFiles ||= stands;
    return stands;
  }

  async saveFile(effect: FileEffect): Promise<void> {
    if (this.#ignored.endangersBackups(effect)) {
      const message = `${effect.path} holds unregret's own backups, or the keys to them`;
      throw new Refused([{ code: 'store-at-risk', message, blocking: true }]);
    }
    if (!this.#ignored.isOwn(effect.path)) await this.files.save(effect);
  }

  /** Adds the home folder's settings that changed since the call `began`, which nothing may have been there to hold. */
  async addBaseline(began: number | undefined): Promise<void> {
    if (this.head.exists) await addBaseline(this.context, this.head.open, () => this.saving, began);
  }

  /** Brings the backup of a call that is still running up to date. */
  async publish(gaps: Gap[] = []): Promise<void> {
    if ((await this.#amend({ gaps })) && !this.#isInBackground) this.#calls.open(this.open);
  }

  /** Lets the backup be uploaded as it now is. What is saved later goes into one that replaces it. */
  async release(): Promise<void> {
    await this.publish();
    if (this.open.backup === this.journal.id && !this.#isEmpty) this.journal.moveTo(nextId(this.open.backup));
  }

  /** The harness has reported the call, so nobody else is to read the state after it. */
  goOnInBackground(): void {
    this.#isInBackground = true;
    this.#calls.end(this.open);
    this.#calls.linger(this.open);
  }

  /** Completes the backup, and records the state after it. */
  async finish(
    verdict: Verdict,
    seen: Omit<Seen, 'touched' | 'leftToEarlier'>,
    options: AfterOptions,
  ): Promise<After | undefined> {
    if (this.#isEmpty) return void this.end();
    await this.#amend(verdict).catch((error) => {
      // The journal stays, for whoever next finds no owner behind it.
      this.journal.disown();
      throw error;
    });
    try {
      this.#calls.end(this.open);
      if (options.ongoing) this.#calls.linger(this.open);
      const { touched, leftToEarlier } = this.files;
      const sighting = sightingOf({ ...seen, touched, leftToEarlier });
      const deadline = Date.now() + this.context.settings.deadlineSeconds * 1000;
      return await recordAfter(this.context, this.open, { ...options, deadline, sighting });
    } finally {
      // The journal goes last, since whoever reads the backups waits only while it is there.
      this.end();
    }
  }

  end(): void {
    this.files.touched.stop();
    this.saving.handOver();
    this.journal.remove();
  }

  /** Whether there is no backup to speak of. */
  get #isEmpty(): boolean {
    return !this.head.exists && !this.saving.ahead && this.open === this.head.open;
  }

  /** Writes the record again, if that would change it. Resolves to whether it did. */
  async #amend(verdict: Verdict): Promise<boolean> {
    const isUploaded = this.open.backup !== this.journal.id;
    if (!this.saving.ahead && !verdict.gaps?.length && (!verdict.complete || isUploaded)) return false;
    const stillMatters = (gap: Gap): boolean => [...this.files.leftToEarlier].some((path) => isAbout(gap, path));
    this.saving.handOver();
    this.open = (await amend(this.context.account.vault, this.journal, { ...verdict, stillMatters })) as OpenCall;
    return true;
  }
}

/** The head for a later backup of a job, which starts with nothing saved. */
export function laterHead(first: Head, id: string): Head {
  const { open, header, fields } = first;
  const [now, gaps] = [Date.now(), first.gaps.filter(({ code }) => code === 'opaque')];
  return {
    ...first,
    exists: false,
    header: { ...header, continues: open.backup },
    fields: { ...fields, capturedAt: new Date(now).toISOString(), stopped: undefined, model: undefined },
    open: { ...open, backup: id, started: now, saved: now, background: true, steps: [], lesson: undefined },
    gaps,
    guesses: gaps.map((_, at) => at),
    whole: [],
  };
}

function nameOf({ kind, door, target }: Step): string {
  return canonicalJson([kind, door ?? [], target]);
}

function isAbout({ code, message }: Gap, folder: string): boolean {
  return code === 'rebuildable' && message.startsWith(`${folder} is left out`);
}
