import { compactVerify, errors, type JWSHeaderParameters, SignJWT } from 'jose';
import {
  Claims,
  DEFAULT_TOKEN_DAYS,
  type IssuedToken,
  isUsable,
  type NewToken,
  Token,
  type TokenQuery,
} from '../../../shared/protocol/access/token.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { Page } from '../../../shared/protocol/paging.ts';
import type { Keyring } from '../../crypto/keyring.ts';
import { Refusal } from '../../refusal.ts';
import { DAY, isoTime, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import { update } from '../../storage/update.ts';
import { type Actor, audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys, POINTER, partitions } from '../keys.ts';
import { Memory } from '../memory.ts';
import type { TokenRecord } from '../rows.ts';
import { vouchedClaims } from './vouchers.ts';

/** Cache of the claims of tokens verified under a keyring, keyed by the token's whole text. */
const genuine = new Memory<Keyring, Claims>(10_000);

/** Issues a token. Given the id of a recorded token, signs that token again. */
export async function issueToken(
  service: Service,
  actor: Actor,
  { member, role, days = DEFAULT_TOKEN_DAYS }: NewToken,
  id = randomId(),
): Promise<IssuedToken> {
  const { table, now } = service;
  const record = await update(table, keys.token(actor.org, id), async (current): Promise<TokenRecord> => {
    if (current) return current;
    const [createdAt, expiresAt] = [isoTime(now()), isoTime(now() + days * DAY)];
    await audit(service, actor, 'token.create', { token: id, member, role, until: expiresAt });
    if (role === 'admin') await table.create({ partition: partitions.adminTokens(actor.org), sort: id }, POINTER);
    return { version: 1, id, member, role, createdAt, expiresAt };
  });
  return signToken(service, actor.org, record);
}

export async function signToken({ keyring }: Service, org: string, record: TokenRecord): Promise<IssuedToken> {
  const { id, member, role, expiresAt } = record;
  const claims: Claims = { org, sub: member, role, jti: id, exp: Math.floor(Date.parse(expiresAt) / 1000) };
  const jwt = new SignJWT(claims).setProtectedHeader({ alg: 'HS256', kid: keyring.id });
  return { id, token: await jwt.sign(keyring.current('token')), expiresAt };
}

/** Checks a token's signature and expiry. `checkStanding` checks revocation. */
export async function verifyToken(service: Service, token: string): Promise<Caller> {
  const claims = genuine.get(service.keyring, token) ?? (await genuineClaims(service, token));
  if (!claims) {
    throw new Refusal('unauthenticated', 'This service did not issue that token. Check the URL and the token.');
  }
  genuine.set(service.keyring, token, claims);
  if (claims.exp * 1000 <= service.now()) {
    throw new Refusal('token-expired', 'The token has expired. Your backups are kept. Ask an admin for a new one.');
  }
  return { org: claims.org, member: claims.sub, role: claims.role, token: claims.jti };
}

async function genuineClaims(service: Service, token: string): Promise<Claims | undefined> {
  const keyOf = ({ kid }: JWSHeaderParameters) =>
    service.keyring.find('token', kid) ?? Promise.reject(new errors.JWKSNoMatchingKey());
  try {
    const { payload } = await compactVerify(token, keyOf, { algorithms: ['HS256'] });
    return Claims.parse(JSON.parse(new TextDecoder().decode(payload)));
  } catch (error) {
    return error instanceof errors.JWKSNoMatchingKey ? vouchedClaims(service, token) : undefined;
  }
}

export function listTokens({ table, now }: Service, org: string, query: TokenQuery): Promise<Page<Token>> {
  const wanted = (token: Token): boolean =>
    (query.member ?? token.member) === token.member && (query.all === 'true' || isUsable(token, now()));
  return readPage(table, {
    limit: query.limit,
    cursor: query.cursor,
    records: partitions.tokens(org),
    select: (record) => (wanted(record) ? Token.parse(record) : undefined),
  });
}

export function mayRead(caller: Caller, member: string): boolean {
  return caller.role === 'admin' || caller.member === member;
}
