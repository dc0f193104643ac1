import { beforeAll, expect, vi } from 'vitest';
import { startCluster, type TestCluster } from '../../support/kubernetes.ts';
import { type World, world } from '../../support/world.ts';

export let cluster: TestCluster;
let namespaces = 0;

/** Starts `cluster` for the tests of one file. */
export function useCluster() {
  beforeAll(async () => {
    cluster = await startCluster();
    return cluster.stop;
  });
}

/** A world whose context has a new namespace, `$NS`. */
export function inNamespace(here = world()) {
  here.env.NS = `team-${++namespaces}`;
  cluster.connect(here.configure({ deadlineSeconds: 300 }), here.env.NS);
  here.sh('kubectl create namespace $NS');
  return here;
}

const FIELDS =
  '{.kind} {.metadata.name} {.metadata.labels} {.data} {.spec} {.metadata.annotations.kubectl\\.kubernetes\\.io/last-applied-configuration}';
export const showing = (what: string) =>
  `kubectl get ${what} --ignore-not-found -o jsonpath='{range .items[*]}${FIELDS}{"\\n"}{end}'`;
export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 120_000, interval: 500 });

export async function protectedCall(here: World, command: string) {
  expect(await here.call(command)).toMatchObject({ action: 'pass', coverage: 'full', gaps: [] });
}

/** Undoes the last call, and gives each item's status by its label, without the namespace. */
export async function undo(here: World, options = {}) {
  const { items } = await here.guard.undo(options);
  const ending = ({ status, note }) => (status === 'exact' ? status : `${status}: ${note}`);
  return Object.fromEntries(items.map((item) => [item.label.replace(`${here.env.NS}/`, ''), ending(item)]));
}

export async function undoExactly(here: World, options = {}) {
  const statuses = await undo(here, options);
  expect(Object.entries(statuses).filter(([, status]) => status !== 'exact')).toEqual([]);
  return Object.keys(statuses);
}
