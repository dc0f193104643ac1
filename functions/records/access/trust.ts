import type { AuditDetails } from '../../../shared/protocol/access/audit.ts';
import { Role } from '../../../shared/protocol/access/token.ts';
import { Trust } from '../../../shared/protocol/access/trust.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys } from '../keys.ts';
import type { TrustRecord } from '../rows.ts';
import { hasLastingAdminToken, lastAdmin, peopleMayGovern } from './last-admin.ts';

const NOBODY: Trust = { revision: 0, rules: [], blocked: [] };

export async function readTrust({ table }: Service, org: string): Promise<Trust> {
  return (await table.get(keys.trust(org)))?.value.trust ?? NOBODY;
}

export async function writeTrust(service: Service, caller: Caller, wanted: Trust, force: boolean): Promise<Trust> {
  const next: Trust = { ...wanted, revision: wanted.revision + 1 };
  await update(service.table, keys.trust(caller.org), async (record): Promise<TrustRecord | undefined> => {
    const current = Trust.parse(record?.trust ?? NOBODY);
    // Retrying a successful write must not be mistaken for someone else's change.
    if (same(current, next)) return record;
    if (current.revision !== wanted.revision) {
      throw new Refusal('precondition-failed', 'The trust rules changed since you read them. Read them again.');
    }
    const endsAdminSignIn = peopleMayGovern(current) && !peopleMayGovern(next);
    if (endsAdminSignIn && !force && !(await hasLastingAdminToken(service, caller.org))) throw lastAdmin();
    await audit(service, caller, 'trust.set', describeChange(current, next));
    return { version: 1, trust: next };
  });
  return next;
}

/** Audit details for a trust change: the highest role that a new rule gives, but no free text (patterns, URLs). */
function describeChange(before: Trust, after: Trust): AuditDetails {
  const added = after.rules.filter((rule) => !before.rules.some((old) => same(old, rule)));
  const [was, is] = [new Set(before.blocked), new Set(after.blocked)];
  const switched = [...was, ...is].filter((member) => was.has(member) !== is.has(member));
  return {
    settings: (['rules', 'blocked'] as const).filter((name) => !same(before[name], after[name])),
    role: Role.options.findLast((role) => added.some((rule) => rule.role === role)),
    member: switched.length === 1 ? switched[0] : undefined,
  };
}

function same(a: object, b: object): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}
