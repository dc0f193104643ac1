import { isUsable } from '../../../shared/protocol/access/token.ts';
import type { SecretProgress, SecretRotation } from '../../../shared/protocol/secret.ts';
import { secretOf, unwrapPrivateKey, wrapPrivateKey } from '../../crypto/custody.ts';
import type { Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { knownOrg } from '../access/orgs.ts';
import { signToken } from '../access/tokens.ts';
import { vouchFor } from '../access/vouchers.ts';
import { audit, theOperator } from '../audit.ts';
import { keys, partitions } from '../keys.ts';
import { resealKnowHow } from '../planning/know-how.ts';
import type { OrgRecord, TokenRecord } from '../rows.ts';

/** Keeps a slice within a Worker's subrequest limit. */
const TOKENS_A_SLICE = 15;

/**
 * Runs one slice of the pass that moves the table off older master secrets. Anything created meanwhile uses the current
 * secret, so a completed pass has missed nothing. Leases and signed URLs need no pass: a client asks for new ones when
 * one is refused.
 */
export async function rotateSecret(service: Service, { cursor, keepTokens }: SecretRotation): Promise<SecretProgress> {
  const { table, keyring } = service;
  const nextOrg = async (after?: string): Promise<string | undefined> =>
    (await table.query(partitions.orgs(), { after, limit: 1 }))[0]?.sort;
  const [org = await nextOrg(), afterToken] = cursor?.split('.') ?? [];
  const progress = { secret: keyring.id, oldSecrets: keyring.older.map(({ id }) => id), keys: 0, tokens: 0 };

  if (org !== undefined) {
    if (afterToken === undefined) {
      progress.keys = await moveOrgKeys(service, org);
      await resealKnowHow(service, org);
    }
    const range = { after: afterToken, limit: TOKENS_A_SLICE };
    const rows = keyring.older.length > 0 || !keepTokens ? await table.query(partitions.tokens(org), range) : [];
    for (const { sort, value } of rows) {
      const key = keys.token(org, sort);
      if (keepTokens && isUsable(value, service.now())) {
        await update(table, key, (record) => record && carried(service, org, record));
        progress.tokens++;
      } else if (value.voucher) {
        // Drop the voucher: an earlier pass may have added it before the leak was known.
        await update(table, key, (record) => record && { ...record, voucher: undefined });
      }
    }
    const last = rows[TOKENS_A_SLICE - 1];
    const next = last ? `${org}.${last.sort}` : await nextOrg(org);
    if (next !== undefined) return { ...progress, cursor: next };
  }
  await update(table, keys.firstOrg(), (first) => first && { ...first, keyId: keyring.id });
  return progress;
}

/** Rewraps an organisation's keys and returns how many. Throws if one is under a secret that the service lacks. */
async function moveOrgKeys(service: Service, id: string): Promise<number> {
  const { table, keyring } = service;
  let moved = 0;
  await update(table, keys.org(id), async (found): Promise<OrgRecord> => {
    const org = structuredClone(knownOrg(found));
    moved = 0;
    for (const key of org.keys) {
      if (!key.wrappedPrivateKey || secretOf(key.wrappedPrivateKey) === keyring.id) continue;
      key.wrappedPrivateKey = await wrapPrivateKey(keyring, await unwrapPrivateKey(keyring, key.wrappedPrivateKey));
      moved++;
    }
    if (moved === 0) return knownOrg(found);
    await audit(service, theOperator(id), 'key.secret', { key: keyring.id });
    return org;
  });
  return moved;
}

/** Signing is deterministic, so signing a record again under an old secret gives the token that its holder has. */
async function carried(service: Service, org: string, record: TokenRecord): Promise<TokenRecord> {
  const { keyring } = service;
  const signed = await Promise.all(keyring.older.map((old) => signToken({ ...service, keyring: old }, org, record)));
  const tokens = signed.map(({ token }) => token);
  const voucher = await vouchFor(keyring, tokens, record.voucher);
  return voucher.mac === record.voucher?.mac ? record : { ...record, voucher };
}
