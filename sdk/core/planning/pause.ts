import fs from 'node:fs';
import path from 'node:path';
import type { SavedStep } from '../../../shared/format/record.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { files } from '../../kinds/files/index.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import type { Account } from '../account/account.ts';
import { type Context, doorFor, limitsFor } from '../context.ts';
import { isSpoolAtRisk, storeAtRisk } from '../protect/own-state.ts';

/** A pause always ends, so that a forgotten one does not leave the person unprotected for good. */
export const LONGEST_PAUSE_MILLISECONDS = 86_400_000;
/** How the gap of a call that was made during a pause begins. */
export const PAUSED = 'backups are paused';

/** On a service, pausing is one of the things that policy lets a member choose, or not. */
export function mayPause({ service, policy }: Account): boolean {
  return 'folder' in service.address || policy.current.backups.overrides.member;
}

export function pausedUntil(account: Account): string | undefined {
  const { until = '' } = readDisposable<{ until?: string }>(fileOf(account)) ?? {};
  const left = Date.parse(until) - Date.now();
  return left > 0 && left <= LONGEST_PAUSE_MILLISECONDS && mayPause(account) ? until : undefined;
}

export function pause(account: Account, until: Date): void {
  writeWhole(fileOf(account), JSON.stringify({ until }));
}

export function resume(account: Account): void {
  fs.rmSync(fileOf(account), { force: true });
}

/** During a pause, a call's plan saves nothing and is still recorded. A call that endangers the backups keeps its own. */
export async function planIfPaused(context: Context, plan: ReadyPlan): Promise<ReadyPlan | undefined> {
  const { status, verdict, steps, gaps } = plan;
  const until = steps.length + gaps.length > 0 ? pausedUntil(context.account) : undefined;
  if (!until || gaps.some(({ code }) => code === 'store-at-risk')) return undefined;
  const local = steps.filter(({ kind, door }) => kind === 'files' && !door?.some(({ via }) => via !== 'sudo'));
  const scopes = await Promise.all(local.map((step) => withScope(context, step)));
  if (storeAtRisk(context, scopes).length > 0 || isSpoolAtRisk(context, scopes)) return undefined;
  const message = `${PAUSED} until ${new Date(until).toLocaleString('sv')}`;
  return { status, verdict, steps: [], gaps: [{ code: 'skipped', message, blocking: false }] };
}

async function withScope(context: Context, { door: _, ...step }: Step): Promise<SavedStep> {
  const scope = await files.resolve(step.target, doorFor(context, step), limitsFor(context, step));
  return { step, capture: { scope, items: '', count: 0, bytes: 0 } };
}

function fileOf({ folder }: Account): string {
  return path.join(folder, 'paused.json');
}
