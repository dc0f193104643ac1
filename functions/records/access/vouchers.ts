import { decodeJwt } from 'jose';
import { Claims } from '../../../shared/protocol/access/token.ts';
import { sha256 } from '../../crypto/digest.ts';
import type { Keyring } from '../../crypto/keyring.ts';
import type { Service } from '../../service.ts';
import { keys } from '../keys.ts';
import type { Voucher } from '../rows.ts';

/** A voucher under the current secret for these tokens, and for those that an earlier one named. */
export async function vouchFor(keyring: Keyring, tokens: string[], earlier: Voucher | undefined): Promise<Voucher> {
  const digests = [...new Set([...(await digestsIn(keyring, earlier)), ...(await Promise.all(tokens.map(sha256)))])];
  return { digests, mac: await keyring.sign('voucher', digests) };
}

/** The claims of a token whose signature can no longer be checked, if its record vouches for it. */
export async function vouchedClaims(service: Service, token: string): Promise<Claims | undefined> {
  const claims = claimsOf(token);
  if (!claims) return undefined;
  const record = (await service.table.get(keys.token(claims.org, claims.jti)))?.value;
  return (await digestsIn(service.keyring, record?.voucher)).includes(await sha256(token)) ? claims : undefined;
}

async function digestsIn(keyring: Keyring, voucher: Voucher | undefined): Promise<string[]> {
  return voucher && (await keyring.verify('voucher', voucher.digests, voucher.mac)) ? voucher.digests : [];
}

function claimsOf(token: string): Claims | undefined {
  try {
    return Claims.parse(decodeJwt(token));
  } catch {
    return undefined;
  }
}
