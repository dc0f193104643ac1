import type { BucketSetting, Range, RcloneConnection } from '../../../shared/kinds/s3/target.ts';
import { matcher } from '../../../shared/pattern.ts';
import type { Endpoint } from '../common/aws/endpoint.ts';
import type { Login } from '../common/aws/login.ts';

/** Past this many keys, one listing is cheaper than asking for each. */
const MOST_ASKED_FOR = 100;

export interface ObjectName {
  key: string;
  /** Set only for a non-current version. */
  version?: string;
}

export interface Listing extends Pick<Range, 'prefix' | 'filters'> {
  /** Only these keys. */
  keys?: string[];
}

export interface Scope {
  endpoint: Endpoint;
  /** Absent for anonymous access. */
  login?: Login | RcloneConnection;
  bucket: string;
  objects: ObjectName[];
  listings: Listing[];
  settings: BucketSetting[];
  /** The bucket's name was guessed from a URL, and there was no such bucket. */
  guessed?: boolean;
}

type Subject = { is: 'bucket' } | ({ is: 'object' } & ObjectName) | { is: 'setting'; name: BucketSetting };

const VERSION = '?version=';

/** Items are `BUCKET`, `BUCKET/KEY`, `BUCKET?SETTING` and `BUCKET?version=ID/KEY`. */
export function bucketKey({ endpoint: { url }, bucket }: Scope): string {
  return url ? `${url}/${bucket}` : `s3://${bucket}`;
}

export function objectKey(scope: Scope, { key, version }: ObjectName): string {
  return `${bucketKey(scope)}${version === undefined ? '' : VERSION + encodeURIComponent(version)}/${key}`;
}

export function subjectOf(scope: Scope, item: string): Subject | undefined {
  const base = bucketKey(scope);
  if (!item.startsWith(base)) return undefined;
  const rest = item.slice(base.length);
  const slash = rest.indexOf('/');
  if (rest === '') return { is: 'bucket' };
  if (slash === 0) return { is: 'object', key: rest.slice(1) };
  if (!rest.startsWith(VERSION))
    return rest.startsWith('?') ? { is: 'setting', name: rest.slice(1) as BucketSetting } : undefined;
  return { is: 'object', key: rest.slice(slash + 1), version: decodeURIComponent(rest.slice(VERSION.length, slash)) };
}

export function selector({ prefix, filters = [], keys }: Listing): (key: string) => boolean {
  const tests = filters.map(({ include, pattern }) => ({ include, matches: matcher(pattern) }));
  const only = keys && new Set(keys);
  return (key) =>
    key.startsWith(prefix) &&
    (only?.has(key) ?? true) &&
    (tests.findLast(({ matches }) => matches(key.slice(prefix.length)))?.include ?? true);
}

/** The cheaper way to read these keys, which all start with `prefix`. */
export function forKeys(prefix: string, keys: string[]): Pick<Scope, 'objects' | 'listings'> {
  return keys.length > MOST_ASKED_FOR
    ? { objects: [], listings: [{ prefix, keys }] }
    : { objects: keys.map((key) => ({ key })), listings: [] };
}

export function narrow(scope: Scope, items: string[]): Scope {
  const subjects = items.map((item) => subjectOf(scope, item));
  const names = subjects.flatMap((subject) =>
    subject?.is === 'object' ? [{ key: subject.key, version: subject.version }] : [],
  );
  const groups = new Map(scope.listings.map(({ prefix }) => [prefix, [] as string[]]));
  const objects: ObjectName[] = [];
  for (const name of names) {
    const listing = name.version === undefined && scope.listings.find(({ prefix }) => name.key.startsWith(prefix));
    if (listing) groups.get(listing.prefix)?.push(name.key);
    else objects.push(name);
  }
  const parts = Array.from(groups, ([prefix, keys]) => forKeys(prefix, keys));
  return {
    ...scope,
    objects: objects.concat(parts.flatMap((part) => part.objects)),
    listings: parts.flatMap((part) => part.listings),
    settings: subjects.flatMap((subject) => (subject?.is === 'setting' ? [subject.name] : [])),
  };
}

const coverage = new WeakMap<Scope, { named: Set<string>; selectors: ((key: string) => boolean)[] }>();

export function covers(scope: Scope, item: string): boolean {
  const subject = subjectOf(scope, item);
  if (subject?.is !== 'object')
    return subject?.is === 'setting' ? scope.settings.includes(subject.name) : subject !== undefined;
  const known = coverage.get(scope) ?? {
    named: new Set(scope.objects.map((name) => objectKey(scope, name))),
    selectors: scope.listings.map(selector),
  };
  coverage.set(scope, known);
  return (
    known.named.has(item) || (subject.version === undefined && known.selectors.some((holds) => holds(subject.key)))
  );
}
