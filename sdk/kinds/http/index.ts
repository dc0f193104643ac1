import { HttpTarget } from '../../../shared/kinds/http/target.ts';
import { collected } from '../../../shared/lists.ts';
import { isLoopback } from '../../../shared/privacy/hosts.ts';
import { messageOf } from '../../system/errors.ts';
import { object, writeJson } from '../common/json.ts';
import type { Driver } from '../driver.ts';
import { Api, Refusal } from './api.ts';
import { Writer } from './apply.ts';
import { mergeResource, sameResource } from './fields.ts';
import { madeBy } from './made.ts';
import { checkReach } from './reach.ts';
import { caveat, type HttpMeta, type HttpScope } from './resource.ts';
import { recognise } from './services/index.ts';
import { keyOf, pathOf, Tree } from './tree.ts';

/** Resources of HTTP APIs, by address. Requests are made by curl, with the call's own credentials. */
export const http: Driver<unknown, HttpScope, HttpMeta> = {
  kind: 'http',

  async resolve(given, door, { never, remote = true, ownFolder, approval }) {
    const target = HttpTarget.parse(given);
    const { method, url, access } = target;
    const common = { method, access, reach: { never: never.hosts, remote }, ownFolder, since: Date.now() };
    checkReach(new URL(url), access, common.reach, approval);
    const api = await Api.open(url, access, common.reach, door);
    try {
      return { ...common, ...(await recognise(target, api)) };
    } catch (error) {
      if (!destroysNothingKnown(target, error)) throw error;
      const gaps = [caveat(error instanceof Refusal ? 'unreadable' : 'unreachable', `${url}: ${messageOf(error)}`)];
      return { ...common, service: 'generic', base: url, path: '', deep: false, blind: true, gaps };
    }
  },

  async *read(scope, door) {
    for (const [at, gap] of scope.gaps?.entries() ?? []) yield { key: `${keyOf(scope, scope.path)}#${at}`, gap };
    if (scope.blind) return;
    const tree = await Tree.open(scope, door);
    for await (const visit of tree.walk()) {
      if ('gap' in visit) yield visit;
      else {
        const { fields, record, byFields, content, resource } = visit.present;
        const history = scope.deep ? await resource.history?.(visit.present) : undefined;
        const meta = { fields, record: history ? { ...object(record), ...history } : record, byFields };
        yield { key: keyOf(scope, visit.saved), meta, content };
      }
    }
  },

  async *apply(changes, door, { scope }) {
    const all = await collected(changes);
    yield* await new Writer(await Tree.open(scope, door)).write(all);
  },

  // Drop the gaps: they describe what the call may have destroyed, which an undo does not put at risk.
  narrow: (scope) => ({ ...scope, gaps: undefined }),
  same: sameResource,
  merge: mergeResource,
  madeBy,
  covers(scope, key) {
    if (scope.blind || !key.startsWith(scope.base)) return false;
    const path = pathOf(scope, key);
    return path === scope.path || (scope.deep && path.startsWith(`${scope.path}/`));
  },
  text: (_, { fields }) => `${writeJson(fields, 2)}\n`,
};

/** Errors that don't stop a call: a local server that is not running yet, or an action endpoint that rejects GET. */
function destroysNothingKnown({ method, url }: HttpTarget, error: unknown): boolean {
  if (error instanceof Refusal) return error.status === 405 && method !== 'DELETE';
  return isLoopback(new URL(url).hostname) && messageOf(error).startsWith('curl: (7)');
}
