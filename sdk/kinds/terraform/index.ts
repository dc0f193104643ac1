import { randomUUID } from 'node:crypto';
import { TerraformTarget } from '../../../shared/kinds/terraform/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { bytesOf, contentOf } from '../common/items.ts';
import { parseJson, writeJson } from '../common/json.ts';
import { type Change, type Driver, type Outcome, sameItem } from '../driver.ts';
import { Cli } from './cli.ts';
import { survey } from './folder.ts';
import { exists, resolve, stateFile, type TerraformScope } from './resolve.ts';
import { livesInState } from './resources.ts';
import { type Entry, entriesOf, type State, withEntries } from './state.ts';

type Meta = Record<string, never>;

/** The entries of a state by address, so that undo leaves the rest of it alone. The empty address is the workspace. */
export const terraform: Driver<unknown, TerraformScope, Meta> = {
  kind: 'terraform',
  same: sameItem,
  resolve: (target, door, limits) => resolve(TerraformTarget.parse(target), door, limits),
  handOver: ({ handOver }) => handOver,
  covers: (scope, key) => key.startsWith(placeOf(scope)),
  livesIn: ({ target }) => [stateFile(target)],

  describe(key, scope) {
    const address = key.slice(placeOf(scope).length);
    return address === '' ? `workspace ${scope.target.workspace}` : `the state's record of ${address}`;
  },

  async *read(scope, door) {
    const state = await pull(scope, door);
    if (state === null) return;
    if (scope.target.workspace !== 'default') yield { key: placeOf(scope), meta: {} };
    for (const [address, entry] of entriesOf(state)) {
      yield { key: placeOf(scope) + address, meta: {}, content: contentOf(`${writeJson(entry, 2)}\n`) };
    }
  },

  async *apply(changes, door, { scope }) {
    const state = await pull(scope, door);
    const entries = entriesOf(state ?? {});
    const saved = scope.saved && new Set(scope.saved);
    const planned = scope.planned && new Set(scope.planned);
    const written: Change<Meta>[] = [];
    for await (const change of changes) {
      const { key, to } = change;
      const address = key.slice(placeOf(scope).length);
      const entry = to?.content && (parseJson(String(await bytesOf(to.content))) as Entry);
      const about = entry ?? entries.get(address);
      if (planned && change.from && entry && 'resource' in entry && !planned.has(address)) {
        yield { key, status: 'kept', detail: 'the run only refreshed it' };
        continue;
      }
      // A record that does not fit its resource would hide a loss, or leave a resource that nothing tracks.
      if (saved && about && 'resource' in about && !livesInState(about.resource.type) && !saved.has(address)) {
        const detail = `unregret cannot put the resource back. \`${scope.target.program} plan\` shows what it needs`;
        yield { key, status: 'manual', detail };
        continue;
      }
      if (entry) entries.set(address, entry);
      else entries.delete(address);
      written.push(change);
    }
    if (written.length > 0) yield* await write(scope, door, state, entries, written);
  },
};

function placeOf({ target: { folder, workspace } }: TerraformScope): string {
  return `terraform:${folder}#${workspace}/`;
}

async function pull(scope: TerraformScope, door: Door): Promise<Partial<State> | null> {
  if (!(await exists(scope.target.folder, door))) {
    if (scope.backend === undefined) return null;
    throw new Error(`${scope.target.folder} is gone, and with it the way to its backend`);
  }
  const cli = new Cli(scope.target, door);
  const { backend, keysRunPrograms } = await survey(cli);
  if (keysRunPrograms) throw new Error('reading the state would now run the program that its encryption names');
  if (backend?.digest !== scope.backend) throw new Error(`${scope.target.folder} is now set up with another backend`);
  return cli.pull();
}

async function write(
  scope: TerraformScope,
  door: Door,
  state: Partial<State> | null,
  entries: ReadonlyMap<string, Entry>,
  changes: readonly Change<Meta>[],
): Promise<Outcome[]> {
  const cli = new Cli(scope.target, door);
  const { lineage, terraform_version } = scope.origin;
  const base = { version: 4, terraform_version, serial: 0, outputs: {}, resources: [], ...state };
  const leaves = changes.some(({ key, to }) => key === placeOf(scope) && !to);
  try {
    // The serial number makes this fail if another run has written since the state was pulled.
    await cli.push(withEntries({ ...base, lineage: state?.lineage || lineage || randomUUID() }, entries));
    if (leaves && entries.size === 0) await cli.deleteWorkspace();
  } catch (error) {
    return changes.map(({ key }) => ({ key, status: 'failed', detail: messageOf(error) }));
  }
  return changes.map(({ key }) =>
    key === placeOf(scope) && leaves && entries.size > 0
      ? { key, status: 'kept', detail: 'it holds later work' }
      : { key, status: 'applied' },
  );
}
