import { Token } from '../../../shared/protocol/access/token.ts';
import { Refusal } from '../../refusal.ts';
import { isoTime, type Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys } from '../keys.ts';
import { Memory } from '../memory.ts';
import type { TokenRecord } from '../rows.ts';
import { hasLastingAdminToken, lastAdmin, peopleMayGovern } from './last-admin.ts';
import { readTrust } from './trust.ts';

/** How long an instance caches that a token is not revoked. */
const BELIEVED_MILLISECONDS = 30_000;

/** Cache, per instance, of when each token was last found not to be revoked. */
const seen = new Memory<Service, number>(50_000);

/** Throws if a token is revoked. An admin's is never cached, so that a revoked one cannot issue its own successor. */
export async function checkStanding(service: Service, { org, token, role }: Caller): Promise<void> {
  const now = service.now();
  if (role !== 'admin' && Math.abs(now - (seen.get(service, token) ?? 0)) < BELIEVED_MILLISECONDS) return;

  const record = (await service.table.get(keys.token(org, token)))?.value;
  if (!record) throw new Refusal('unauthenticated', 'This service has no record of that token. Check the URL.');
  if (record.revokedAt) throw revoked(record);
  seen.set(service, token, now);
}

export function revoked({ signIn }: Token): Refusal {
  const next = signIn === 'person' ? 'Run `unregret login`.' : 'Ask an admin for a new one.';
  return new Refusal('token-revoked', `An admin revoked the token. Your backups are kept. ${next}`);
}

export async function revokeToken(service: Service, caller: Caller, id: string, force: boolean): Promise<Token> {
  const record = await update(service.table, keys.token(caller.org, id), async (current): Promise<TokenRecord> => {
    if (!current) throw new Refusal('not-found', `There is no token ${id}. \`unregret token list\` shows them.`);
    if (current.revokedAt) return current;
    if (!force && (await wouldLockOut(service, caller.org, current))) throw lastAdmin();
    await audit(service, caller, 'token.revoke', { token: id, member: current.member, role: current.role });
    return { ...current, revokedAt: isoTime(service.now()) };
  });
  seen.forget(service, id);
  return Token.parse(record);
}

async function wouldLockOut(service: Service, org: string, { id, role, signIn }: Token): Promise<boolean> {
  if (role !== 'admin' || signIn) return false;
  return !(await hasLastingAdminToken(service, org, id)) && !peopleMayGovern(await readTrust(service, org));
}
