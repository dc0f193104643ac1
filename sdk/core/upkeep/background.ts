import path from 'node:path';
import type { AfterHeader, SavedStep } from '../../../shared/format/record.ts';
import { ServiceError } from '../../client/index.ts';
import { messageOf } from '../../system/errors.ts';
import { readDisposable, writeDisposable } from '../../system/own-files.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { UntrustedKey } from '../../vault/custody/trust.ts';
import type { Account } from '../account/account.ts';
import type { OpenCall } from '../capture/calls.ts';
import { captureStep } from '../capture/collecting.ts';
import { Draft } from '../capture/draft.ts';
import type { Context } from '../context.ts';
import { teach } from '../planning/lessons.ts';
import { type Need, settleWatched } from '../watch/recover.ts';
import { tendCache } from './cache.ts';
import { reportPresence } from './presence.ts';

/** Upload delay, so that a quick call's backup and its after record are batched together. */
const GATHER_MILLISECONDS = 300;
const RETRY_MILLISECONDS = { first: 1000, longest: 30_000 };
/** How often a background snapshot is checkpointed, so that little is lost if the process ends. */
const SLICE_MILLISECONDS = 20_000;
/** Upkeep intervals. The first run is delayed past the calls that started the process. */
const UPKEEP_MILLISECONDS = { first: 20_000, later: 600_000 };
const WARN_EVERY_MILLISECONDS = 3_600_000;

export interface UploadFailure {
  at: string;
  message: string;
  /** For a permanent failure, the id of the token with which uploads will fail until a person acts. */
  lastingFor?: string;
}

/** Why the last upload failed, if it did. */
export function lastUploadFailure(account: Account): UploadFailure | undefined {
  return readDisposable<UploadFailure | null>(failureFile(account)) ?? undefined;
}

/** Makes backups of what an `rm` moved into the spool, and of what watches have saved. */
export async function settle(account: Account, need?: Need): Promise<void> {
  const { spool } = account.vault;
  if (spool.watched().length > 0) await settleWatched(account, need);
  if (spool.holding) await (await import('../rewrite/held.ts')).settleHeld(account);
}

/** Without `need`, the backups of calls that are being watched stay in the spool. */
export async function flushAccount(account: Account, need?: 'upload'): Promise<void> {
  try {
    // Upload the other backups even if a held tree cannot be turned into a backup yet.
    await settle(account, need).finally(() => account.vault.flush());
    if (lastUploadFailure(account)) writeDisposable(failureFile(account), null);
  } catch (error) {
    const lastingFor = isLasting(error) ? account.service.tokenId : undefined;
    writeDisposable(failureFile(account), { at: new Date().toISOString(), message: messageOf(error), lastingFor });
    throw error;
  }
}

/** A warning for the user, at most once an hour, while uploads fail for a reason that a retry cannot fix. */
export function uploadWarning(account: Account): string | undefined {
  const failure = lastUploadFailure(account);
  if (failure?.lastingFor !== account.service.tokenId) return undefined;
  const file = path.join(account.folder, 'upload-warned.json');
  if (Math.abs(Date.now() - (readDisposable<number>(file) ?? 0)) < WARN_EVERY_MILLISECONDS) return undefined;
  writeDisposable(file, Date.now());
  return `unregret cannot upload, so new backups are only on this machine. ${failure.message}`;
}

function isLasting(error: unknown): boolean {
  if (!(error instanceof ServiceError)) return error instanceof UntrustedKey;
  return error.status === 401 || error.code === 'quota-exceeded';
}

function failureFile(account: Account): string {
  return path.join(account.folder, 'upload-failure.json');
}

/** Background work, which no call waits for. */
export class Background {
  readonly #timers = new Map<Account, NodeJS.Timeout>();
  readonly #upkeep = new Map<Account, NodeJS.Timeout>();
  readonly #running = new Set<Promise<unknown>>();
  readonly #warming = new Set<string>();
  #stopped = false;

  get idle(): boolean {
    return this.#timers.size + this.#running.size === 0;
  }

  /** Schedules an upload, with retries. Only the first attempt keeps the process alive; the spool survives exit. */
  upload(account: Account, failures = 0): void {
    // Never postpone a scheduled first attempt, or a steady stream of calls would starve it.
    const due = this.#timers.get(account);
    if (this.#stopped || (due && (failures > 0 || due.hasRef()))) return;
    if (!this.#upkeep.has(account)) this.#keepUp(account, UPKEEP_MILLISECONDS.first);
    const backoff = Math.min(RETRY_MILLISECONDS.first * 2 ** (failures - 1), RETRY_MILLISECONDS.longest);
    const attempt = (): void => {
      this.#timers.delete(account);
      const uploaded = flushAccount(account).catch(() => account.vault.intact && this.upload(account, failures + 1));
      this.#track(uploaded.then(() => (this.#stopped ? undefined : reportPresence(account))));
    };
    clearTimeout(due);
    const timer = setTimeout(attempt, failures === 0 ? GATHER_MILLISECONDS : backoff);
    this.#timers.set(account, failures === 0 ? timer : timer.unref());
  }

  /** Resumes snapshots that timed out. Records no backup: the next call's snapshot finds the content already stored. */
  warm(context: Context, steps: SavedStep[]): void {
    const key = `${context.account.folder} ${context.workspace.root}`;
    if (this.#warming.has(key)) return;
    this.#warming.add(key);
    const work = async (): Promise<void> => {
      for (const { step } of steps) while (!this.#stopped && (await this.#slice(context, step)));
    };
    this.#track(work().finally(() => this.#warming.delete(key)));
  }

  /** Offers what a call turned out to change to the service, which may make a rule of it. */
  learn(context: Context, open: OpenCall, after: AfterHeader, isNew?: (path: string) => boolean): void {
    if (open.lesson || isNew) this.#track(teach(context, open, after, isNew));
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const timer of [...this.#timers.values(), ...this.#upkeep.values()]) clearTimeout(timer);
    this.#timers.clear();
    await Promise.all(this.#running);
  }

  /** Periodically applies expiry and purges on this machine, without keeping the process alive. */
  #keepUp(account: Account, wait: number): void {
    const turn = (): void => {
      if (!account.vault.intact) return void this.#upkeep.delete(account);
      this.#track(tendCache(account));
      // Not tracked, because closing the service ends a sweep at its next slice.
      void account.service.sweep?.();
      this.#keepUp(account, UPKEEP_MILLISECONDS.later);
    };
    this.#upkeep.set(account, setTimeout(turn, wait).unref());
  }

  /** Captures one slice. Returns whether work remains and this slice made progress. */
  async #slice(context: Context, step: SavedStep['step']): Promise<boolean> {
    const { account, settings } = context;
    const draft = new Draft(account.vault, { spoolBytes: settings.spoolMegabytes * MEGABYTE });
    try {
      const { gaps } = await captureStep(context, draft, { step }, Date.now() + SLICE_MILLISECONDS);
      const progressed = draft.contentAdded;
      await draft.publish();
      this.upload(account);
      return progressed && gaps.some(({ code }) => code === 'deadline');
    } finally {
      draft.discard();
    }
  }

  #track(work: Promise<unknown>): void {
    const tracked = work.catch(() => {}).finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
  }
}
