import fs from 'node:fs';
import { closedBy, hostsOf, isOwnServer } from '../../shared/doors/hops.ts';
import { isNeverHost } from '../../shared/privacy/hosts.ts';
import type { Policy } from '../../shared/protocol/backups/policy.ts';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import type { Limits } from '../kinds/driver.ts';
import { type AnyDriver, DRIVERS } from '../kinds/registry.ts';
import { workspaceRoot } from '../system/disk/workspace-root.ts';
import type { Door, Env } from '../system/doors/door.ts';
import { openDoor } from '../system/doors/open.ts';
import { GapError } from '../system/gap-error.ts';
import { ownFolder, userHome } from '../system/home.ts';
import { keepReserve, spendReserveIfFull } from '../system/reserve.ts';
import { tighten } from '../system/settings/additions.ts';
import {
  MEGABYTE,
  ProjectSettings,
  readProjectSettings,
  readSettings,
  type Settings,
} from '../system/settings/settings.ts';
import type { Kit } from '../vault/custody/kit.ts';
import type { Account, Accounts } from './account/account.ts';
import { Gate } from './approval/gate.ts';
import { describeWorkspace, type Workspace } from './workspace.ts';

/** The caller's environment. A resident process serves many agents, so none of this comes from the process itself. */
export interface Caller {
  env: Env;
  cwd: string;
  /** The folder in which the agent started, if that is not `cwd`. */
  root?: string;
  drivers?: readonly AnyDriver[];
  /** Set after the fact. An unreadable project file then counts as empty, since the call may have broken it. */
  recovering?: boolean;
  /** The harness has yet to ask for permission, so the person may still refuse the call. A plan cannot change this. */
  refusable?: boolean;
  /** The call that is about to be made, if that is what is being backed up. */
  call?: ToolCall;
}

/** All that backing up or undoing one call depends on. */
export interface Context extends Caller {
  settings: Settings;
  projectSettings: ProjectSettings;
  account: Account;
  workspace: Workspace;
  reading?: Reading;
}

export async function openContext(accounts: Accounts, caller: Caller): Promise<Context> {
  const settings = readSettings(caller.env);
  if (caller.recovering) spendReserveIfFull(ownFolder(caller.env));
  const account = await accounts.get(caller.env, settings);
  if (!caller.recovering) keepReserve(account.ownFolder);
  // The folder in which the agent started may have been renamed since.
  const root = workspaceRoot(caller.root && fs.existsSync(caller.root) ? caller.root : caller.cwd);
  const projectSettings = projectSettingsOf(root, caller);
  const workspace = describeWorkspace(root, settings, projectSettings, caller.env);
  return { ...caller, settings, projectSettings, account, workspace, reading: { cwd: caller.cwd } };
}

function projectSettingsOf(root: string, { env, recovering }: Caller): ProjectSettings {
  try {
    return readProjectSettings(root, env);
  } catch (error) {
    if (!recovering) throw error;
    return ProjectSettings.parse({});
  }
}

/** The organisation's policy as last seen, with what the user and the project add to it. */
export function policyOf({ account, settings, projectSettings }: Context): Policy {
  return tighten(tighten(account.policy.current, settings), projectSettings);
}

/** What could not be understood in the user's and the project's settings. */
export function settingsFaults({ settings, projectSettings }: Context): string[] {
  return [settings.fault, projectSettings.fault].filter((fault) => fault !== undefined);
}

export async function driverFor({ drivers = [] }: Caller, kind: string): Promise<AnyDriver> {
  const builtIn = Object.hasOwn(DRIVERS, kind) ? DRIVERS[kind] : undefined;
  const driver = drivers.find((own) => own.kind === kind) ?? (await builtIn?.());
  if (driver === undefined) throw new GapError('unsupported', `there is no driver here for ${kind}`);
  return driver;
}

/** Captures run before the harness asks for permission, so policy can close a door that the call itself would use. */
export function doorFor(context: Context, { door: hops = [] }: Step, signal?: AbortSignal): Door {
  const policy = hops.length > 0 ? policyOf(context) : undefined;
  for (const hop of hops.filter((one) => !isOwnServer(one))) {
    if (!policy || closedBy(hop, policy.doors))
      throw new GapError('excluded', `policy does not let a backup go through ${hop.via}`);
    const host = hostsOf(hop).find((name) => isNeverHost(policy.privacy.neverCapture.hosts, name));
    if (host) throw new GapError('excluded', `policy never captures anything on ${host}`);
  }
  return openDoor({ hops, env: context.env, cwd: context.cwd, signal });
}

/** Pins a step's door, so its undo reaches the same place. Throws if settings or approval alone rule it out. */
export async function withPinnedDoor(context: Context, step: Step, signal: AbortSignal): Promise<Step> {
  gateFor(context, step)?.admitRoute();
  if (!step.door?.some(({ via }) => via === 'kubectl')) return step;
  const { pinPods } = await import('../kinds/kubernetes/index.ts');
  return { ...step, door: await pinPods(doorFor(context, step, signal), limitsFor(context, step)) };
}

function gateFor(context: Context, { kind, target, door }: Partial<Step>): Gate | undefined {
  return context.call && kind && target ? new Gate(context, context.call, { kind, target, door }) : undefined;
}

export function limitsFor(context: Context, step: Partial<Step>): Limits {
  return {
    never: policyOf(context).privacy.neverCapture,
    remote: policyOf(context).doors.remote,
    privileged: policyOf(context).doors.privileged,
    ownFolder: context.account.ownFolder,
    home: userHome(context.env),
    maxItemBytes: step.precaution ? context.settings.snapshot.fileMegabytes * MEGABYTE : undefined,
    approval: gateFor(context, step),
  };
}

/** The member and recovery kit with which to read backups that are not this installation's own. */
export interface Reading {
  member?: string;
  kit?: Kit;
  /** Where the reader is, which may be a project's folder that has moved. */
  cwd?: string;
  /** Called for each backup that is skipped because it is locked, or its record is damaged. */
  passedOver?(reason: Error): void;
}
