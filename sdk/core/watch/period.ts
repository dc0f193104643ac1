import fs from 'node:fs';
import { canonicalJson } from '../../../shared/format/json.ts';
import { KINDS } from '../../../shared/kinds/registry.ts';
import { backupId, backupTime } from '../../../shared/protocol/ids.ts';
import type { FileEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { resolveFiles } from '../../kinds/files/index.ts';
import { native, physical } from '../../system/disk/paths.ts';
import { Calls, type OpenCall } from '../capture/calls.ts';
import { type Context, limitsFor, policyOf } from '../context.ts';
import { maskGaps } from '../title.ts';
import { amend, type Verdict } from './amend.ts';
import { FileEffects } from './file-effects.ts';
import type { Ignored } from './ignored.ts';
import type { Head, Journal } from './journal.ts';
import type { EffectPlan } from './planning.ts';
import { Refused, Saving } from './saving.ts';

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
  /** The call, as its backup now stands. */
  open: OpenCall;

  constructor(
    private readonly context: Context,
    readonly journal: Journal,
    readonly head: Head,
    private readonly ignored: Ignored,
    silence: (path: string) => void,
  ) {
    journal.add(head);
    const { open, call, scope, gaps, whole } = head;
    this.open = open;
    // A call that was stopped for a gap runs only because a person accepted the loss.
    const refuses = policyOf(context).onGap !== 'warn' && !open.stopped;
    this.saving = new Saving(context, journal, scope, { refuses, mask: (found) => maskGaps(found, call, context.env) });
    this.saved = open.steps.flatMap(({ step }, at) => (whole.includes(at) ? step : []));
    const calls = new Calls(context.account.vault);
    for (const saved of open.steps)
      this.saving.made.before(saved, async (hash) => calls.nodes(this.open.backup).read(hash));
    this.#known = new Set(this.saved.map(nameOf));
    const leftOut = gaps.filter(({ code }) => code === 'rebuildable');
    this.files = new FileEffects({
      ...{ saving: this.saving, scope, ignored, silence },
      isLeftOut: (folder) => leftOut.some((gap) => isAbout(gap, folder)),
      saveAgain: async (path) => {
        const reason = 'someone else changed this file while the call ran';
        await this.saving.steps([{ kind: 'files', target: { paths: [{ path }] }, tier: 2, reason }], []);
      },
    });
  }

  /** Saves what an effect's plan names. Throws `Refused` if the effect must not happen. */
  async follow({ steps, gaps, paths = [] }: EffectPlan): Promise<void> {
    const isIgnored = (path: string): boolean => this.ignored.has(physical(path)) || this.saving.isNew(physical(path));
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
      const does = !exists ? 'create' : metadata ? 'attributes' : moved ? 'move' : recursive ? 'remove' : 'replace';
      if (!this.ignored.has(path)) await this.saveFile({ does, path, recursive });
    }
  }

  async saveFile(effect: FileEffect): Promise<void> {
    if (this.ignored.endangersBackups(effect)) {
      const message = `${effect.path} holds unregret's own backups, or the keys to them`;
      throw new Refused([{ code: 'store-at-risk', message, blocking: true }]);
    }
    if (!this.ignored.isOwn(effect.path)) await this.files.save(effect);
  }

  /** Brings the backup up to date, and returns its call. */
  async amend(verdict?: Verdict): Promise<OpenCall> {
    const isUploaded = this.open.backup !== this.journal.id;
    const differs = verdict?.gaps?.length || (verdict?.complete && !isUploaded);
    if (!this.saving.ahead && !differs) return this.open;
    const stillMatters = (gap: Gap): boolean => [...this.files.leftToEarlier].some((path) => isAbout(gap, path));
    this.saving.handOver();
    const { vault } = this.context.account;
    this.open = (await amend(vault, this.journal, { ...verdict, stillMatters })) as OpenCall;
    return this.open;
  }

  /** Lets the backup be uploaded as it now is. What is saved later goes into one that replaces it. */
  async release(): Promise<void> {
    const open = await this.amend();
    if (open.backup !== this.journal.id) return;
    new Calls(this.context.account.vault).open(open);
    this.journal.moveTo(nextId(open.backup));
  }

  /** Whether there is a backup to speak of. */
  get isEmpty(): boolean {
    return !this.head.exists && !this.saving.ahead && this.open === this.head.open;
  }

  end(): void {
    this.files.touched.stop();
    this.saving.handOver();
    this.journal.remove();
  }
}

/** A later backup of a call sorts straight after the earlier, so that it stays in the call's place in history. */
export function nextId(id: string): string {
  return backupId(backupTime(id) + 1);
}

function nameOf({ kind, door, target }: Step): string {
  return canonicalJson([kind, door ?? [], target]);
}

function isAbout({ code, message }: Gap, folder: string): boolean {
  return code === 'rebuildable' && message.startsWith(`${folder} is left out`);
}
