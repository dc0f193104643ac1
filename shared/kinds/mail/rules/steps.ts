import type { Gap } from '../../../protocol/planning/gap.ts';
import type { RuleStep } from '../../../shell/rules/rule.ts';
import type { Merge } from '../../kind.ts';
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

/** One step per account, so that a message is tracked through everything a call does to it. */
export const merge: Merge = {
  kind: 'mail',
  key: ({ target }) => target.account,
  join(group, { groups }) {
    // Two clients may lead to one account, and each shift the other's sequence numbers.
    const several = groups.some((other) => other !== group && other[0].kind === 'mail');
    const widened = (effect: MailEffect): MailEffect =>
      several && 'messages' in effect && isLate(effect.messages) ? { ...effect, messages: 'all' } : effect;
    const effects = group.flatMap(({ target }) => (target as MailTarget).effects).map(widened);
    const step = group.find(({ precaution }) => !precaution) ?? group[0];
    return { ...step, target: { ...step.target, effects } };
  },
};
