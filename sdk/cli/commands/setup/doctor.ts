import fs from 'node:fs';
import { type Context, settingsFaults } from '../../../core/context.ts';
import { pausedUntil } from '../../../core/planning/pause.ts';
import { flushAccount } from '../../../core/upkeep/background.ts';
import type { Harness } from '../../../integrations/harnesses/harness.ts';
import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import { messageOf, quietly } from '../../../system/errors.ts';
import { heartbeats } from '../../../system/heartbeat.ts';
import { ownFolder } from '../../../system/home.ts';
import { system } from '../../../system/os/index.ts';
import { settingsFile } from '../../../system/settings/settings.ts';
import { kernelWatch } from '../../../system/watch/abilities.ts';
import { tryCanaries } from '../../canary.ts';
import { command, EXIT } from '../../command.ts';
import { pauseNotice } from '../../coverage.ts';
import { noteDatabases } from '../../databases.ts';
import { SCOPES, siteOf } from '../../hooks-setup.ts';
import type { Invocation } from '../../invocation.ts';
import { table, when } from '../../output.ts';
import { describeWatch } from '../../watch-status.ts';

/** How long after `init` or `install` an agent may take to be started again. */
const SET_UP_MILLISECONDS = 86_400_000;

interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** A step that is still to be taken, and is no failure yet. */
  todo?: true;
  /** For a harness. */
  lastFired?: string;
}

export default command({
  usage: `doctor
    Checks the settings, the service and the uploads, proves the watch in a scratch folder, and shows when each
    harness's hook last really fired.
    For a day after set-up, a hook that has yet to fire is marked todo, and is no failure.`,
  async run(run) {
    const checks = await run.context().then(
      async (context) => [
        ...settingsFaults(context).map((fault) => failed('settings', fault)),
        ...checkPause(context),
        ...(await checkService(context)),
        await checkWatch(context).catch((error) => failed('watch', error)),
        ...(await checkDatabases(context)),
      ],
      (error) => [failed('settings', error)],
    );
    const fired = heartbeats(ownFolder(run.env));
    const hooks: Check[] = [];
    for (const [name, load] of Object.entries(HARNESSES)) {
      hooks.push(...(await checkHarness(await load(), run, fired[name]).catch((error) => [failed(name, error)])));
    }
    const none = pending('hooks', 'No harness has hooks. Run `unregret install HARNESS`.', [settingsFile(run.env)]);
    checks.push(...(hooks.length > 0 ? hooks : [none]));
    const ok = checks.every((check) => check.ok);
    run.output.result(
      { ok, checks },
      table(checks.map((check) => [check.todo ? 'todo' : check.ok ? 'ok' : 'FIX', check.name, check.detail])),
    );
    return ok ? EXIT.done : EXIT.failed;
  },
});

function failed(name: string, error: unknown): Check {
  return { name, ok: false, detail: messageOf(error) };
}

/** A step of the set-up. It fails once none of these files, which the set-up writes, is new. */
function pending(name: string, detail: string, files: string[]): Check {
  const isNew = (file: string): boolean =>
    Date.now() - (quietly(() => fs.statSync(file).mtimeMs) ?? 0) < SET_UP_MILLISECONDS;
  return files.some(isNew) ? { name, ok: true, todo: true, detail } : failed(name, detail);
}

function checkPause({ account }: Context): Check[] {
  const until = pausedUntil(account);
  return until ? [{ name: 'pause', ok: true, todo: true, detail: pauseNotice(until) }] : [];
}

async function checkService({ account }: Context): Promise<Check[]> {
  const { address, client, member } = account.service;
  const attempt = (name: string, work: Promise<unknown>, detail: string): Promise<Check> =>
    work.then(
      () => ({ name, ok: true, detail }),
      (error) => failed(name, error),
    );
  const where = 'url' in address ? `${address.url} accepts the token of ${member}` : `local, in ${address.folder}`;
  return [
    await attempt('service', client.orgs.self({ retries: 0, timeout: 10_000 }), where),
    await attempt('uploads', flushAccount(account), 'every backup is uploaded'),
    ...account.vault.spool
      .damaged()
      .map((file) => failed('spool', `${file} was damaged before it was uploaded. Delete it.`)),
  ];
}

async function checkWatch({ env, settings }: Context): Promise<Check> {
  const name = 'watch';
  if (settings.watch === 'off') return { name, ok: true, detail: describeWatch(settings) };
  // The kernel takes one watch at a time, so under it only the probes can be tried.
  const { restored, lost } = await tryCanaries(env, env.UNREGRET_WATCH_KERNEL ? { watch: 'probes' } : settings);
  if (lost.length === 0 && restored.length > 0)
    return { name, ok: true, detail: `a canary file came back after each of: ${restored.join('; ')}` };
  const remedy = kernelWatch(settings).place ? ' If a container forbids it: `unregret config watch probes`.' : '';
  return failed(name, `No canary file came back after ${lost.join(' or ') || 'a call in bash'}.${remedy}`);
}

/** Not a failure: most people do not want a shared or a large database copied before every test run. */
async function checkDatabases(context: Context): Promise<Check[]> {
  return (await noteDatabases(context)).map(({ detail }) => ({ name: 'database', ok: true, detail }));
}

/** Also checks that the hook has fired, since some harnesses silently skip one whose settings look right. */
async function checkHarness(harness: Harness, invocation: Invocation, lastFired: string | undefined): Promise<Check[]> {
  const { name } = harness;
  const [user, ...others] = SCOPES.map((flags) => harness.inspect(siteOf(invocation, flags)));
  // Not every harness has settings for a project or a machine.
  const inspections = await Promise.all([user, ...others.map((inspection) => inspection.catch(() => undefined))]);
  const installed = inspections.flatMap((inspection) => (inspection?.installed ? [inspection] : []));
  const problems = installed.flatMap((inspection) => inspection.problems);
  if (lastFired === undefined) {
    const steps =
      installed.length > 0
        ? ['Its hook has not fired yet. Start it again, let it run a command, and look here again.', ...problems]
        : harness.detect(invocation.env)
          ? [`It has no hooks. Run \`unregret install ${name}\`.`]
          : [];
    const files = [settingsFile(invocation.env), ...installed.map(({ file }) => file)];
    return steps.map((step) => pending(name, step, files));
  }
  const detail = `last fired ${when(lastFired)}${installed.length > 0 ? '' : `, but has no hooks here now. Run \`unregret install ${name}\`.`}`;
  const launch =
    harness.launch && system.name !== 'win32'
      ? `; its programs are watched only under \`unregret watch -- ${harness.launch}\``
      : '';
  const fired = { name, ok: installed.length > 0, detail: installed.length > 0 ? detail + launch : detail, lastFired };
  return [fired, ...problems.map((problem) => failed(name, problem))];
}
