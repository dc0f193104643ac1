import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import { plan } from '../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import type { Fact, Question } from '../../../shared/protocol/planning/fact.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { Inquiry } from '../../../shared/shell/inquiry.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { isWithin } from '../../system/disk/paths.ts';
import { type Copies, MAY_COPY } from './copies.ts';
import type { PastCall } from './transcript.ts';

/**
 * What unregret would have done. `rule`: saved all that the call changes. `snapshot`: saved the standing set and what the
 * rules could name. `stopped`: asked first. `depends`: `rule` or `stopped`, by facts that the transcript lacks.
 */
export type Cover = 'rule' | 'snapshot' | 'stopped' | 'depends';

export interface Judgement {
  cover: Cover;
  /** The rules name something that the call changes. Otherwise it merely may change something. */
  sure: boolean;
  outside: boolean;
  backedUp: boolean;
  /** A relative score, only for ranking calls. */
  risk: number;
  why: string;
}

const THROWAWAY = ['/tmp', '/private/tmp', '/var/tmp', '/var/folders', '/dev'];

/** `undefined` for a call that only reads. The session's `copies` learn what the call itself copies. */
export function judge(past: PastCall, home: string, copies: Copies): Judgement | undefined {
  const { call, root } = past;
  const { made, facts } = planInHindsight(past, home);
  const named = made.steps.filter((step) => !step.precaution);
  const command = call.tool === 'shell' ? String(call.input.command) : '';
  const runs = MAY_COPY.test(command) ? SHELL.analyse(command, call.cwd, new Inquiry(facts)).runs : [];
  for (const run of runs.slice(0, -1)) copies.note(run);
  const backedUp = named.some((step) => copies.touches(step));
  for (const run of runs.slice(-1)) copies.note(run);
  if (made.verdict === 'read-only') return undefined;

  const gap = made.gaps.find(({ blocking }) => blocking);
  const blind = facts.some((fact) => fact.value === undefined);
  const cover = gap ? (blind ? 'depends' : 'stopped') : made.verdict === 'opaque' ? 'snapshot' : 'rule';
  const away = named.find((step) => isOutside(step, root, home));
  const outside = away !== undefined || gap?.code === 'unsupported';
  const wide = named.find((step) => step.kind !== 'files' || pathsOf(step).some(({ recursive }) => recursive));
  const risk = backedUp ? 0 : (cover === 'stopped' ? 4 : gap ? 1 : 0) + (outside ? 2 : 0) + (wide ? 1 : 0);
  const why = gap?.message ?? (away ?? wide)?.reason ?? '';
  return { cover, sure: named.length > 0 || gap !== undefined, outside, backedUp, risk, why };
}

/** Answers only with the call's home and workspace, since today's disk and variables differ from the call's. */
function planInHindsight({ call, root }: PastCall, home: string): { made: ReadyPlan; facts: Fact[] } {
  const answer = (question: Question): Fact => {
    if (question.kind === 'workspace') return { ...question, value: { root, protect: [] } };
    return question.kind === 'env' && question.name === 'HOME' ? { ...question, value: home } : question;
  };
  for (const facts: Fact[] = []; ; ) {
    const made = plan({ call, facts }, DEFAULT_POLICY);
    if (made.status === 'ready') return { made, facts };
    facts.push(...made.questions.map(answer));
  }
}

function isOutside(step: Step, root: string, home: string): boolean {
  if (step.door?.some(({ via }) => via !== 'sudo')) return true;
  if (step.kind !== 'files') return step.kind !== 'git';
  const matters = (path: string): boolean =>
    isWithin(path, home) || !THROWAWAY.some((folder) => isWithin(path, folder));
  return pathsOf(step).some(({ path }) => !isWithin(path, root) && matters(path));
}

function pathsOf({ target }: Step): FilesTarget['paths'] {
  return FilesTarget.parse(target).paths;
}
