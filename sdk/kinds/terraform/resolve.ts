import { posix } from 'node:path';
import { stateAlone } from '../../../shared/kinds/terraform/commands.ts';
import type { Rollout, TerraformTarget } from '../../../shared/kinds/terraform/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { GapError } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import { admitOwnHost } from '../common/hosts.ts';
import { valuesOf } from '../common/references.ts';
import type { HandedStep, HandOver, Limits } from '../driver.ts';
import { Cli } from './cli.ts';
import { RUNS_FOR_KEYS, survey } from './folder.ts';
import { some, sortOut } from './hand-over.ts';
import { everyStake, type Stake, stakesIn } from './plan.ts';
import { holdsData, livesInState } from './resources.ts';
import { entriesOf, type State } from './state.ts';
import type { Backend, Survey } from './survey.ts';

const UNAPPROVED = 'planning runs the providers, and the call is not approved yet';

export interface TerraformScope {
  /** With its workspace named. */
  target: TerraformTarget;
  /** Tells whether the folder still leads to the same state. */
  backend?: string;
  /** For a state that has to be made anew. */
  origin: Pick<Partial<State>, 'lineage' | 'terraform_version'>;
  handOver?: HandOver;
  /** After a rollout, the resources whose entries undo may change, because other steps put the resources back. */
  saved?: string[];
  /** The resources that the rollout changes. It only refreshes the entries of the others. */
  planned?: string[];
}

export async function resolve(given: TerraformTarget, door: Door, limits: Limits): Promise<TerraformScope> {
  if (!(await exists(given.folder, door))) return unborn(given);
  const first = new Cli(given, door);
  const found = await survey(first);
  const { backend } = found;
  if (found.keysRunPrograms || RUNS_FOR_KEYS.test(valuesOf(given.variables, door.env).TF_ENCRYPTION ?? ''))
    throw new GapError('refused', 'reading the state would run the program that its encryption names');
  if (backend && backend.type !== 'local') admitBackend(backend, given, limits);
  if (found.hasBackend && !backend)
    throw new GapError('unreachable', `run \`${given.program} init\` as a call of its own first`);

  const { rollout, ...rest } = given;
  const target = { ...rest, workspace: given.workspace ?? (await first.selected()) };
  const cli = new Cli(target, door);
  const state = await cli.pull();
  const { lineage, terraform_version } = state ?? {};
  const scope = { target, backend: backend?.digest, origin: { lineage, terraform_version } };
  const file = backend ? [] : [wholeFile(target)];
  if (!rollout) return { ...scope, handOver: { steps: file, gaps: [] } };

  const foreseen = await foresee(cli, rollout, found, state, limits);
  const doubt = typeof foreseen === 'string' ? `there was no plan beforehand: ${foreseen}` : undefined;
  const stakes = typeof foreseen === 'string' ? everyStake(entriesOf(state ?? {})) : foreseen;
  const { program, folder, variables } = target;
  const env = { ...(door.hops.length === 0 && door.env), ...valuesOf(variables, door.env) };
  const { steps, gaps, saved } = sortOut(stakes, program, { folder, variables, env }, doubt);
  const unsaved = stakes.filter(({ address, type }) => !livesInState(type) && !saved.includes(address));
  if (foreseen === UNAPPROVED && (unsaved.length > 0 || !rollout.destroy)) {
    // Report one gap with the remedy, instead of one for each resource that a plan might have ruled out.
    const what =
      unsaved.length > 0 ? some(unsaved.map(({ address }) => address)) : `what ${program} changes in ${folder}`;
    const message = `${what} cannot be saved without a plan: ${UNAPPROVED}. ${limits.approval?.pending}`;
    const blocking = unsaved.some(({ type }) => rollout.destroy || holdsData(type));
    gaps.splice(0, gaps.length, { code: 'unapproved', message, blocking });
  }
  if ((foreseen === UNAPPROVED ? !rollout.destroy : doubt) || found.provisions) {
    const reason = doubt ?? 'the configuration has provisioners, which may change anything';
    gaps.push({ code: 'opaque', message: reason, blocking: false });
    steps.push({ kind: 'files', target: { paths: [{ path: folder, recursive: true }] }, reason, precaution: true });
  } else if (unsaved.length === 0) steps.push(...file);
  const planned = stakes.map(({ address }) => address);
  return { ...scope, saved, planned, handOver: { steps, gaps, settles: stateAlone(target) } };
}

/** A backend's settings and the call's variables choose its server and its login, so they are approved together. */
function admitBackend(backend: Backend, { variables }: TerraformTarget, limits: Limits): void {
  const { approval } = limits;
  const assigned = Object.entries(variables ?? {}).filter(([name]) => !name.startsWith('TF_VAR_'));
  if (
    approval?.pending &&
    (backend.runsPrograms || assigned.some(([name]) => /^HOME$|^XDG_|CONFIG|_FILE$/.test(name)))
  ) {
    const why = 'the call is not approved yet, and the settings of its backend may name a program';
    throw new GapError('unapproved', `${why}. ${approval.pending}`);
  }
  for (const host of backend.hosts.length > 0 ? backend.hosts : [`the ${backend.type} backend`]) {
    admitOwnHost(host, limits);
    approval?.admit(host, backend.digest, hashOf(JSON.stringify(assigned)));
  }
}

/** Where a configuration with no backend keeps a workspace's state. */
export function stateFile({ folder, workspace }: TerraformTarget): string {
  return `${folder}/${workspace === 'default' ? '' : `terraform.tfstate.d/${workspace}/`}terraform.tfstate`;
}

/**
 * Pushing entries back produces different bytes, which the undo of an earlier call that wrote the file would mistake
 * for later work. So the file itself is restored, unless something else has written it.
 */
function wholeFile(target: TerraformTarget): HandedStep {
  const path = stateFile(target);
  const above = target.workspace === 'default' ? [] : [{ path: posix.dirname(path) }];
  const paths = [...above, { path, follow: true }];
  return { kind: 'files', target: { paths }, reason: `${target.program} writes its state file`, precaution: true };
}

/** The call makes the folder itself, as a new project or as a copy of one that has a backend. */
function unborn({ rollout, workspace = 'default', ...rest }: TerraformTarget): TerraformScope {
  const message = `there is no folder ${rest.folder} before the call, so what ${rest.program} changes is not known`;
  const gaps = [{ code: 'unresolved' as const, message, blocking: rollout?.destroy ?? true }];
  const handOver = { steps: [], gaps, settles: stateAlone(rest) };
  return { target: { ...rest, workspace }, origin: {}, saved: rollout && [], handOver };
}

export async function exists(folder: string, door: Door): Promise<boolean> {
  const { status, stderr } = await door.run(['test', '-d', folder]);
  if (status > 1) throw new Error(stderr.trim());
  return status === 0;
}

/** What the run changes, or why that cannot be found out by only reading. */
async function foresee(
  cli: Cli,
  rollout: Rollout,
  found: Survey,
  state: Partial<State> | null,
  limits: Limits,
): Promise<Stake[] | string> {
  if (rollout.blind) return rollout.blind;
  if (state === null) return 'the workspace is new';
  // Even showing a saved plan starts the providers, for their schemas.
  if (limits.approval?.pending) return UNAPPROVED;
  if (rollout.file === undefined) {
    if (found.plansRunPrograms)
      return 'planning would run the program of an external data source or of an exec block. Apply a saved plan';
    if (['remote', 'cloud'].includes(found.backend?.type ?? '')) return 'planning would start a remote run';
    // The hosts that the providers will contact can't be known in advance.
    if (limits.remote === false || limits.never.hosts.length > 0)
      return 'planning might reach a host that policy closes. Apply a saved plan';
  }
  try {
    return stakesIn(await cli.plan(rollout), found, entriesOf(state));
  } catch (error) {
    cli.door.signal.throwIfAborted();
    return messageOf(error);
  }
}
