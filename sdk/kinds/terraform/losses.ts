import { isDeepStrictEqual } from 'node:util';
import { quietly } from '../../system/errors.ts';
import type { Attributes } from './state.ts';

/**
 * The attributes of which an in-place update destroys something. That is a setting that it removes, or a value that it
 * overwrites and that the state does not record, because someone set it by hand. `unknown` marks what the provider computes.
 */
export function lostAttributes(
  before: Attributes,
  after: Attributes,
  unknown: unknown,
  recorded: Attributes,
): string[] {
  return Object.keys(before).filter((name) => {
    // The AWS provider repeats `tags` here, with the provider's own.
    if (name === 'tags_all' && !isDeepStrictEqual(before.tags, after.tags)) return false;
    return loses(before[name], after[name], Object(unknown)[name], recorded[name]);
  });
}

/** The attribute in which a resource keeps its rules for deleting old data. */
const EXPIRY: Readonly<Record<string, string>> = {
  aws_s3_bucket: 'lifecycle_rule',
  aws_s3_bucket_lifecycle_configuration: 'rule',
  aws_dynamodb_table: 'ttl',
};

/** Whether a change makes a server delete, later on, data that is there now. A new bucket or table has none. */
export function addsExpiry(
  type: string,
  { before, after }: { before?: Attributes | null; after?: Attributes | null },
): boolean {
  const name = EXPIRY[type];
  if (name === undefined || (!before && name !== 'rule') || isDeepStrictEqual(before?.[name], after?.[name]))
    return false;
  return (name === 'ttl' ? /"enabled":true/ : /expiration":\[\{/).test(JSON.stringify(after?.[name] ?? null));
}

function loses(given: unknown, wanted: unknown, unknown: unknown, recorded: unknown): boolean {
  const [before, after, saved] = [given, wanted, recorded].map(parsed);
  if (unknown === true || isEmpty(before) || isDeepStrictEqual(before, after)) return false;
  if (after === null || after === undefined || after === '') return true;
  if (Array.isArray(before) && Array.isArray(after)) return losesMembers(before, after, unknown, saved);
  if (typeof before !== 'object' || typeof after !== 'object') return !isDeepStrictEqual(before, saved);
  return Object.entries(before as object).some(([name, value]) =>
    loses(value, Object(after)[name], Object(unknown)[name], Object(saved)[name]),
  );
}

/** A list may be a set, whose order means nothing. The members that differ are taken for edits of each other, in order. */
function losesMembers(before: unknown[], after: unknown[], unknown: unknown, saved: unknown): boolean {
  const spelled = (list: unknown): Set<string> => new Set(Array.isArray(list) ? list.map(spell) : []);
  const [earlier, later, recorded] = [spelled(before), spelled(after), spelled(saved)];
  const added = [...after.keys()].filter((at) => !earlier.has(spell(after[at])));
  const gone = [...before.entries()].filter(([, member]) => !later.has(spell(member)));
  return gone.some(([from, member], at) => {
    const to = added[at];
    if (to === undefined) return !isEmpty(member);
    return loses(member, after[to], Object(unknown)[to], recorded.has(spell(member)) ? member : Object(saved)[from]);
  });
}

function spell(value: unknown): string {
  return JSON.stringify(value);
}

/** A policy or a definition is often JSON in a string. */
function parsed(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  return quietly(() => JSON.parse(value)) ?? value;
}

/** Providers spell a setting that was never made in all these ways. */
function isEmpty(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).every(isEmpty) : !value;
}
