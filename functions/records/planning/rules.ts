import type { OrgRule, RuleData } from '../../../shared/protocol/planning/rule.ts';
import { sha256 } from '../../crypto/digest.ts';
import { Refusal } from '../../refusal.ts';
import { isoTime, type Service } from '../../service.ts';
import { type Actor, audit } from '../audit.ts';
import { changeKnowHow } from './know-how.ts';

/** Any member's call can add a learned rule, so these limits leave plenty of room for admins' rules. */
const MOST = { pending: 50, learned: 150 };

type NewRule = Pick<OrgRule, 'origin' | 'status' | 'replaces' | 'learnedFrom' | 'rule'>;

/** The same patterns and steps have the same id however they are described, so a rejected rule stays rejected. */
export async function ruleId({ when, steps }: RuleData): Promise<string> {
  return (await sha256(JSON.stringify([when, steps.map(({ reason: _, ...step }) => step)]))).slice(0, 12);
}

/** Adds a rule. An admin's rule replaces an equal one; a learned rule never does. */
export async function addRule(service: Service, actor: Actor, added: NewRule): Promise<OrgRule> {
  const id = await ruleId(added.rule);
  const learned = added.origin === 'learned';
  const { rules } = await changeKnowHow(service, actor.org, async (current) => {
    if (learned && current.rules.some((rule) => rule.id === id)) return current;
    if (learned) checkRoom(current.rules);
    await audit(service, actor, learned ? 'rule.learn' : 'rule.add', { rule: id });
    const rule: OrgRule = { id, member: actor.member, createdAt: isoTime(service.now()), ...added };
    return { ...current, rules: withRule(current.rules, rule) };
  });
  return known(rules, id);
}

export async function decideRule(
  service: Service,
  actor: Actor,
  id: string,
  status: 'approved' | 'rejected',
): Promise<OrgRule> {
  const { rules } = await changeKnowHow(service, actor.org, async (current) => {
    const rule = known(current.rules, id);
    if (rule.status === status) return current;
    await audit(service, actor, status === 'approved' ? 'rule.approve' : 'rule.reject', { rule: id });
    return { ...current, rules: withRule(current.rules, { ...rule, status }) };
  });
  return known(rules, id);
}

export async function removeRule(service: Service, actor: Actor, id: string): Promise<void> {
  await changeKnowHow(service, actor.org, async (current) => {
    const rule = known(current.rules, id);
    await audit(service, actor, 'rule.remove', { rule: id });
    return { ...current, rules: current.rules.filter((other) => other !== rule) };
  });
}

function withRule(rules: OrgRule[], rule: OrgRule): OrgRule[] {
  const gone = [rule.id, rule.status === 'approved' ? rule.replaces : undefined];
  return [...rules.filter(({ id }) => !gone.includes(id)), rule];
}

function checkRoom(rules: OrgRule[]): void {
  const pending = rules.filter(({ status }) => status === 'pending').length;
  if (pending < MOST.pending && rules.filter(({ origin }) => origin === 'learned').length < MOST.learned) return;
  const detail = `At most ${MOST.learned} learned rules are kept, and ${MOST.pending} wait. See \`unregret rules list\`.`;
  throw new Refusal('too-large', detail);
}

function known(rules: OrgRule[], id: string): OrgRule {
  const rule = rules.find((each) => each.id === id);
  if (rule) return rule;
  throw new Refusal('not-found', `There is no rule ${id}. \`unregret rules list\` shows them.`);
}
