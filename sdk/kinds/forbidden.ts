import { hostsOf, isOwnServer } from '../../shared/doors/hops.ts';
import type { Capture, UnreadEntry } from '../../shared/format/record.ts';
import { tableName } from '../../shared/kinds/dynamodb/commands.ts';
import { isNeverHost } from '../../shared/privacy/hosts.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import { physical } from '../system/disk/paths.ts';
import { type Endpoint, hostOf } from './common/aws/endpoint.ts';
import { neverCaptured, Omissions } from './common/omissions.ts';
import { isNeverTable } from './common/table-limits.ts';
import type { Limits } from './driver.ts';
import { parseKey as parseDocumentKey } from './mongodb/index.ts';
import { parseKey as parseRowKey, pathOf } from './sql/index.ts';

/**
 * What `neverCapture` patterns forbid in a capture that was made without them. The state may be gone by now, so this
 * goes by the stored scope and keys. Where those do not tell, the state counts as forbidden.
 */

/** Forbidden state, by the name that its gap gives. Without a `range` of keys, it takes the whole capture with it. */
export interface Forbidden {
  name: string;
  range?: UnreadEntry;
}

/** Called with each key of a capture, and without a key for the capture as a whole. */
export type Screen = (key?: string) => Forbidden | undefined;

/** The parts of the drivers' scopes that name a place. */
interface Places {
  home?: string;
  connection?: { engine?: string; database?: string };
  endpoint?: Endpoint;
  table?: string;
  gitDir?: string;
  workTree?: string;
}

export function screenFor(step: Step, capture: Capture, limits: Pick<Limits, 'never' | 'home'>): Screen {
  const { never } = limits;
  const scope = (capture.scope ?? {}) as Places;
  const host = hostNames(step, scope).find((name) => isNeverHost(never.hosts, name));
  if (host) return () => ({ name: `what is on ${host}` });

  const isLocal = !step.door?.some(({ via }) => via !== 'sudo');
  const home = scope.home || limits.home;
  const patterns = neverCaptured({ never, home, ownFolder: '' }, home, isLocal ? physical : (path) => path);
  const isNever = matcherOf(patterns);
  const amongPaths = (...paths: (string | undefined)[]): Forbidden | undefined => {
    const name = paths.find((path) => path !== undefined && isNever(path));
    return name === undefined ? undefined : { name };
  };

  switch (step.kind) {
    case 'files':
      return (key) => (key === undefined ? undefined : pathRange(key, isNever));
    case 'kubernetes': {
      // A volume's keys do not say where it was mounted.
      const anywhere = matcherOf(patterns.map((pattern) => pattern.replace(/^\/(?:.*\/)?(?=.)/, '')));
      return (key) => (key === undefined ? undefined : pathRange(key, anywhere));
    }
    case 'git': {
      const index = `${scope.gitDir}/index/`;
      // The blobs of staged files are all in one pack.
      return (key) =>
        key === undefined
          ? amongPaths(scope.gitDir)
          : capture.bytes > 0 && key.startsWith(index)
            ? amongPaths(`${scope.workTree}/${key.slice(index.length)}`)
            : undefined;
    }
    case 'sql':
      return (key) => {
        if (key === undefined)
          return scope.connection?.engine === 'sqlite' ? amongPaths(scope.connection.database) : undefined;
        const { section, name } = parseRowKey(key);
        const head = `//rows/${name}/`;
        if (section !== 'rows' || !isNeverTable(never.tables, pathOf(name))) return undefined;
        return {
          name: `the table ${name}`,
          range: { key: key.slice(0, key.indexOf(head) + head.length), unread: 'prefix' },
        };
      };
    case 'mongodb':
      return (key) => {
        const { database, collection } = parseDocumentKey(key ?? '');
        if (key === undefined || !isNeverTable(never.tables, [database, collection])) return undefined;
        const prefix = `${key.split('/', 5).join('/')}/`;
        return { name: `the collection ${database}.${collection}`, range: { key: prefix, unread: 'prefix' } };
      };
    case 'dynamodb': {
      const table = tableName(scope.table ?? '');
      return () => (isNeverTable(never.tables, [table]) ? { name: `the table ${table}` } : undefined);
    }
    case 'containers':
      return () => (never.paths.length > 0 ? { name: "some files, which a container's archive may hold" } : undefined);
    case 'command':
      return (key) =>
        key === undefined ? amongPaths(...textsIn(step.target).map((word) => word.replace(/^(?!\/)/, '/'))) : undefined;
    default:
      return () => undefined;
  }
}

function matcherOf(never: string[]): (path: string) => boolean {
  const omissions = new Omissions({ never });
  return (path) => omissions.excluded(path) !== undefined;
}

/** The names inside a forbidden folder are left out with it. */
function pathRange(key: string, isNever: (path: string) => boolean): Forbidden | undefined {
  if (!isNever(key)) return undefined;
  for (let end = key.indexOf('/', 1); end > 0; end = key.indexOf('/', end + 1)) {
    const name = key.slice(0, end);
    if (isNever(name)) return { name, range: { key: `${name}/`, unread: 'prefix' } };
  }
  return { name: key, range: { key, unread: 'key' } };
}

/** The hosts of a step's door, and every word of its scope that could be a server's name or address. */
function hostNames({ kind, door = [] }: Step, scope: Places): string[] {
  const hops = door.filter((hop) => !isOwnServer(hop)).flatMap(hostsOf);
  if (kind === 'files' || kind === 'git') return hops;
  if (scope.endpoint && (kind === 's3' || kind === 'dynamodb')) return [...hops, hostOf(scope.endpoint, kind)];
  const texts = textsIn(scope.connection ?? scope);
  return [...hops, ...new Set(texts.flatMap((text) => [text, ...(text.match(/\[[\da-f:]+\]|[\w.-]+/gi) ?? [])]))];
}

/** Skips a scope's `never` field, which holds the patterns that it was captured under, not places. */
function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) => (name === 'never' ? [] : textsIn(inner)));
}
