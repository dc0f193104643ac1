import type { TrustRule } from '../../shared/protocol/access/trust.ts';
import { Member } from '../../shared/protocol/ids.ts';

export type OidcClaims = Record<string, unknown>;

/** The member that a rule makes of verified claims, or `undefined` if it does not apply to them. */
export function memberUnder(rule: TrustRule, claims: OidcClaims): string | undefined {
  if (claims.iss !== rule.issuer || !valuesOf(claims, 'aud').includes(rule.audience)) return undefined;
  for (const [name, pattern] of Object.entries(rule.claims)) {
    const wanted = name === 'email' ? pattern.toLowerCase() : pattern;
    if (!valuesOf(claims, name).some((value) => matches(wanted, value))) return undefined;
  }
  // A claim that is missing or is a list leaves its braces, which no member's name has.
  const member = rule.member.replaceAll(/\{([^{}]+)\}/g, (placeholder, name: string) =>
    Array.isArray(claims[name]) ? placeholder : valuesOf(claims, name)[0] || placeholder,
  );
  return Member.safeParse(member).data;
}

/** A claim's values. An email address is case-insensitive, and is ignored if its provider marks it unverified. */
function valuesOf(claims: OidcClaims, name: string): string[] {
  const values = [claims[name]]
    .flat()
    .filter((value) => ['string', 'number', 'boolean'].includes(typeof value))
    .map(String);
  if (name !== 'email') return values;
  if (String(claims.email_verified) === 'false') return [];
  // Only ASCII is folded: the Kelvin sign must not become somebody else's `k`.
  return values.map((value) => value.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase()));
}

/** Wildcard match without backtracking. Only `*` is special, because claims contain brackets (`dependabot[bot]`). */
function matches(pattern: string, value: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return value === first;
  if (!value.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = value.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return value.slice(at).endsWith(last);
}
