import type { Login, NewLogin, Provider } from '../../../shared/protocol/access/login.ts';
import { SIGN_IN_KEPT } from '../../../shared/protocol/access/token.ts';
import {
  DEFAULT_HOURS,
  DEFAULT_SCOPE,
  isBlocked,
  type Trust,
  type TrustRule,
} from '../../../shared/protocol/access/trust.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import { sha256 } from '../../crypto/digest.ts';
import { memberUnder, type OidcClaims } from '../../oidc/match.ts';
import { verifyOidcToken } from '../../oidc/verify.ts';
import { Refusal } from '../../refusal.ts';
import { HOUR, isoTime, type Service } from '../../service.ts';
import { pruneSome } from '../../storage/prune.ts';
import { update } from '../../storage/update.ts';
import { audit } from '../audit.ts';
import { keys, partitions } from '../keys.ts';
import type { TokenRecord } from '../rows.ts';
import { revoked } from './revocation.ts';
import { signToken } from './tokens.ts';
import { readTrust } from './trust.ts';

export async function readProvider(service: Service, chosen: string | undefined): Promise<Provider> {
  const org = chosen ?? (await onlyOrg(service));
  const forPeople = (await readTrust(service, org)).rules.filter(({ signIn }) => signIn === 'person');
  const [first] = forPeople;
  if (!first) {
    const next = 'Check its id, or ask an admin for a token or to run `unregret trust add person`.';
    throw new Refusal('not-found', `Nobody can sign in to organisation ${org}. ${next}`);
  }
  const scopes = new Set(forPeople.flatMap(({ scope = DEFAULT_SCOPE }) => scope.split(' ')));
  return { org, issuer: first.issuer, clientId: first.audience, scope: [...scopes].join(' ') };
}

/** Exchanges an OIDC token for ours. A renewal is judged by today's rules, like a first sign-in. */
export async function signIn(service: Service, { org: chosen, idToken, renews }: NewLogin): Promise<Login> {
  const { table, now } = service;
  const org = chosen ?? (await onlyOrg(service));
  const trust = await readTrust(service, org);
  const issuers = trust.rules.map(({ issuer }) => issuer);
  const claims = await verifyOidcToken(service, idToken, issuers);
  const { rule, member } = admit(trust, claims);
  const { signIn, role, hours = DEFAULT_HOURS[signIn] } = rule;
  const subject = await sha256(JSON.stringify([claims.iss, claims.sub]));

  const earlier = renews && (await table.get(keys.token(org, renews)))?.value;
  const id = earlier && earlier.subject === subject ? earlier.id : randomId();
  if (id !== renews) await pruneSome(table, partitions.tokens(org), (token) => isForgotten(token, now()));

  const record = await update(table, keys.token(org, id), async (current): Promise<TokenRecord> => {
    if (current?.revokedAt) throw revoked(current);
    if (current && current.member !== member) {
      throw new Refusal('not-trusted', `The trust rules now make you ${member}, not ${current.member}. Sign in again.`);
    }
    const [createdAt, expiresAt] = [current?.createdAt ?? isoTime(now()), isoTime(now() + hours * HOUR)];
    const action = current ? 'login.renew' : (`login.${signIn}` as const);
    await audit(service, { org, member, token: id }, action, { role, until: expiresAt });
    return { version: 1, id, member, role, signIn, subject, createdAt, expiresAt };
  });
  return { ...(await signToken(service, org, record)), org, member, role, seconds: hours * 3600 };
}

function admit(trust: Trust, claims: OidcClaims): { rule: TrustRule; member: string } {
  for (const rule of trust.rules) {
    const member = memberUnder(rule, claims);
    if (member === undefined) continue;
    if (!isBlocked(trust, member)) return { rule, member };
    throw new Refusal('not-trusted', `An admin has blocked ${member} from signing in. Their backups are kept.`);
  }
  const [subject, audience] = [claims.sub, claims.aud].map((value) => JSON.stringify(value).slice(0, 256));
  throw new Refusal(
    'not-trusted',
    `The OIDC token is genuine (subject ${subject}, audience ${audience}), but no trust rule matches its claims. ` +
      'An admin sees the rules with `unregret trust list`.',
  );
}

/** A revoked sign-in is kept, or its holder's next renewal would start a new one. */
function isForgotten({ signIn, revokedAt, expiresAt }: TokenRecord, now: number): boolean {
  return signIn !== undefined && !revokedAt && now > Date.parse(expiresAt) + SIGN_IN_KEPT[signIn];
}

async function onlyOrg({ table }: Service): Promise<string> {
  const [only, another] = await table.query(partitions.orgs(), { limit: 2 });
  if (only && !another) return only.sort;
  throw new Refusal('invalid-request', 'org: name the organisation, with --org or UNREGRET_ORG. Its admin has the id.');
}
