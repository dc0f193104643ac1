import { Redactor } from '../../../shared/privacy/redact.ts';
import type { Fact, Question } from '../../../shared/protocol/planning/fact.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import { neverCaptured, Omissions } from '../../kinds/common/omissions.ts';
import { physical } from '../../system/disk/paths.ts';
import { type Context, limitsFor } from '../context.ts';

/** Whether the path, or what it links to, is never captured. */
export function isNeverCaptured(context: Context, path: string): boolean {
  const limits = limitsFor(context, {});
  const home = physical(limits.home);
  const omissions = new Omissions({ never: neverCaptured(limits, home) });
  return [path, physical(path)].some((spelling) => omissions.excluded(spelling));
}

/**
 * Whether a fact must stay on this machine, because it may hold the content of a never-captured path. Any command
 * output counts, since the files that a command read are unknown.
 */
export function isWithheld(context: Context, question: Question): boolean {
  if (question.kind !== 'file' && question.kind !== 'output') return false;
  if (limitsFor(context, {}).never.paths.length === 0) return false;
  return question.kind === 'output' || isNeverCaptured(context, question.path);
}

/**
 * Whether a step looks for its credentials in this file, or has this text for one. A bare password in a file or in a
 * command's output would match no pattern for secrets.
 */
export function holdsCredentials({ steps }: ReadyPlan, fact: Fact): boolean {
  if (fact.kind !== 'file' && fact.kind !== 'output') return false;
  const ways = steps.map(({ kind, target, door }) => [kind === 'files' ? {} : target, door]);
  const spelled = JSON.stringify(ways);
  if (fact.kind === 'file' && spelled.includes(`"file":${JSON.stringify(fact.path)}`)) return true;
  const text = JSON.stringify(fact.value?.trim() ?? '').slice(1, -1);
  if (text === '' || !spelled.includes(text)) return false;
  return JSON.stringify(new Redactor().hide(ways)).split(text).length < spelled.split(text).length;
}
