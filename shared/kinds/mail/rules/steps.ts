import type { Gap } from '../../../protocol/planning/gap.ts';
import type { Step } from '../../../protocol/planning/step.ts';
import type { RuleStep } from '../../../shell/rules/rule.ts';
import { isLate, type MailAccount, type MailEffect, type MailTarget } from '../target.ts';

/** Whether these effects destroy mail. Reading and adding don't, so a failed backup never blocks them. */
export function destroysMail(effects: readonly MailEffect[]): boolean {
  return effects.some(({ does }) => !['read', 'add', 'copy', 'name'].includes(does));
}

export function mailStep(cause: string, account: MailAccount, effects: MailEffect[]): Omit<RuleStep, 'hops'> {
  const target: MailTarget = { account, effects };
  return { kind: 'mail', target, reason: `${cause} changes mail`, ...(!destroysMail(effects) && { precaution: true }) };
}

export function sending(cause: string): Gap {
  return { code: 'irreversible', message: `${cause} sends mail, which cannot be taken back`, blocking: false };
}

/** Merges steps into one per account, so that a message is tracked through everything a call does to it. */
export function mergeMailSteps(steps: readonly Step[]): Step[] {
  const merged = new Map<unknown, { step: Step; effects: MailEffect[] }>();
  for (const step of steps) {
    const target = step.kind === 'mail' ? (step.target as MailTarget) : undefined;
    const key = target ? JSON.stringify([step.door, target.account]) : step;
    const group = merged.get(key) ?? { step, effects: [] };
    if (group.step.precaution && !step.precaution) group.step = step;
    group.effects.push(...(target?.effects ?? []));
    merged.set(key, group);
  }
  // Two clients may lead to one account, and each shift the other's sequence numbers.
  const several = [...merged.keys()].filter((key) => typeof key === 'string').length > 1;
  const widened = (effect: MailEffect): MailEffect =>
    several && 'messages' in effect && isLate(effect.messages) ? { ...effect, messages: 'all' } : effect;
  return Array.from(merged.values(), ({ step, effects }) =>
    step.kind === 'mail' ? { ...step, target: { ...step.target, effects: effects.map(widened) } } : step,
  );
}
