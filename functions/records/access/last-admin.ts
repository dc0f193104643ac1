import { isUsable } from '../../../shared/protocol/access/token.ts';
import { isBlocked, type Trust } from '../../../shared/protocol/access/trust.ts';
import { Refusal } from '../../refusal.ts';
import { DAY, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import { partitions } from '../keys.ts';
import type { TokenRecord } from '../rows.ts';

// An organisation stays governable through an issued admin token, or a rule that lets a person sign in as an admin.

/** An admin token counts only if it is valid for this many more days: one about to expire only delays the lockout. */
const LASTING_DAYS = 7;

export async function hasLastingAdminToken({ table, now }: Service, org: string, except?: string): Promise<boolean> {
  const lasts = (token: TokenRecord): boolean => token.id !== except && isUsable(token, now() + LASTING_DAYS * DAY);
  let cursor: string | undefined;
  do {
    const page = await readPage(table, {
      limit: 1,
      cursor,
      records: partitions.tokens(org),
      index: partitions.adminTokens(org),
      select: (token) => (lasts(token) ? token : undefined),
    });
    if (page.items.length > 0) return true;
    cursor = page.cursor;
  } while (cursor !== undefined);
  return false;
}

export function peopleMayGovern(trust: Trust): boolean {
  return trust.rules.some(
    ({ signIn, role, member }) => signIn === 'person' && role === 'admin' && !isBlocked(trust, member),
  );
}

export function lastAdmin(): Refusal {
  return new Refusal(
    'last-admin',
    `That would leave no admin token that lasts ${LASTING_DAYS} more days, and no way to sign in as an admin, so ` +
      'it was not done. First run `unregret token create --role admin --member NAME`, or force it: then only ' +
      "the service's operator can issue a new one.",
  );
}
