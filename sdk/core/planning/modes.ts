import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import { isMarked } from '../../../shared/planner/subjects.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Mode } from '../../../shared/protocol/planning/model.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import { isCredential } from '../../../shared/tools/credential-files.ts';
import { isWithin, physical } from '../../system/disk/paths.ts';
import type { Context } from '../context.ts';
import { Authored, entriesAt } from './authored.ts';

/** A mode's decision about a call. `unsettled` is left to a model; without a model, the call is backed up. */
export type ModeDecision = 'back-up' | 'unsettled' | { skip: string; claims?: string[] };

/** The organisation's mode, or an override that it allows. Anyone may ask for `full`, which then wins. */
export function modeOf({ account, settings, projectSettings }: Context): Mode {
  const { overrides, ...standard } = account.policy.current.backups;
  if (settings.mode === 'full' || projectSettings.mode === 'full') return { mode: 'full' };
  const chosen = overrides.project && projectSettings.mode ? projectSettings : overrides.member ? settings : undefined;
  if (!chosen?.mode) return standard;
  return { mode: chosen.mode, preference: chosen.preference ?? standard.preference };
}

export function settle(context: Context, { mode }: Mode, call: ToolCall, plan: ReadyPlan): ModeDecision {
  if (mode === 'full' || plan.steps.length === 0 || isMarked(call) || plan.gaps.some((gap) => gap.blocking))
    return 'back-up';
  if (mode === 'beyond-request' || mode === 'preference') return 'unsettled';
  // An opaque call with any step outside Tier 3, as from an organisation's rule, is always backed up.
  if (plan.verdict === 'opaque')
    return mode === 'high-impact' && plan.steps.every(({ tier }) => tier === 3) ? 'unsettled' : 'back-up';

  const paths = localPaths(plan);
  const entries = paths && plan.gaps.length === 0 ? entriesAt(paths) : undefined;
  if (!paths || !entries) return 'back-up';
  const claims = paths.filter(({ glob, metadata }) => !glob && !metadata).map(claimOf);
  if (entries.size === 0) return { skip: 'it only creates files', ...(mode === 'human-work' && { claims }) };
  if (mode === 'human-work') {
    const isAgents = new Authored(context.account).madeAll(entries);
    return isAgents
      ? { skip: 'the agent made all that it changes, and nobody has changed that since', claims }
      : 'back-up';
  }
  const isOrdinary = (path: string): boolean => isWithin(physical(path), context.workspace.root) && !isCredential(path);
  if (entries.size > 1 || ![...entries.keys()].every(isOrdinary)) return 'back-up';
  return call.tool === 'edit' ? { skip: 'it edits one file in the workspace' } : 'unsettled';
}

/** The plan of a call that is not backed up. It is recorded all the same, with the reason. */
export function skipping({ status, verdict, model }: ReadyPlan, { mode }: Mode, reason: string): ReadyPlan {
  const message = `the mode ${mode} skipped this call: ${reason}`;
  return { status, verdict, model, steps: [], gaps: [{ code: 'skipped', message, blocking: false }] };
}

/** A trailing slash means the path and everything below it. */
function claimOf({ path, recursive }: FilePath): string {
  return path.replace(/\/?$/, recursive ? '/' : '');
}

/** Undefined if the plan covers more than this user's files on this machine. */
function localPaths({ steps }: ReadyPlan): FilePath[] | undefined {
  if (steps.some(({ kind, door = [] }) => kind !== 'files' || door.length > 0)) return undefined;
  return steps.flatMap(({ target }) => FilesTarget.parse(target).paths);
}
