import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { ReadyPlan } from '../../shared/protocol/planning/plan.ts';
import { maskFor } from '../core/title.ts';
import { masking } from '../core/undo/export.ts';
import type { Env } from '../system/doors/door.ts';

/** A plan to show to a person, with `***` for each secret. */
export function masked(plan: ReadyPlan, call: ToolCall, env: Env): ReadyPlan {
  const [mask, maskFields] = [maskFor(call, env), masking()];
  return JSON.parse(
    JSON.stringify(plan, (key, value) => maskFields(key, typeof value === 'string' ? mask(value) : value)),
  );
}
