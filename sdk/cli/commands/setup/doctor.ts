import { type Context, settingsFaults } from '../../../core/context.ts';
import { flushAccount } from '../../../core/upkeep/background.ts';
import type { Harness } from '../../../integrations/harnesses/harness.ts';
import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import { messageOf } from '../../../system/errors.ts';
import { heartbeats } from '../../../system/heartbeat.ts';
import { ownFolder } from '../../../system/home.ts';
import { command, EXIT } from '../../command.ts';
import { noteDatabases } from '../../databases.ts';
import { siteOf } from '../../hooks-setup.ts';
import type { Invocation } from '../../invocation.ts';
import { table, when } from '../../output.ts';

interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** For a harness. */
  lastFired?: string;
}

export default command({
  usage: `doctor
    Checks the settings, the service and the uploads, and shows when each harness's hook last really fired.`,
  async run(run) {
    const checks = await run.context().then(
      async (context) => [
        ...settingsFaults(context).map((fault) => failed('settings', fault)),
        ...(await checkService(context)),
        ...(await checkDatabases(context)),
      ],
      (error) => [failed('settings', error)],
    );
    const fired = heartbeats(ownFolder(run.env));
    const hooks: Check[] = [];
    for (const [name, load] of Object.entries(HARNESSES)) {
      hooks.push(...(await checkHarness(await load(), run, fired[name]).catch((error) => [failed(name, error)])));
    }
    const none = { name: 'hooks', ok: false, detail: 'No harness has hooks. Run `unregret install HARNESS`.' };
    checks.push(...(hooks.length > 0 ? hooks : [none]));
    const ok = checks.every((check) => check.ok);
    run.output.result(
      { ok, checks },
      table(checks.map((check) => [check.ok ? 'ok' : 'FIX', check.name, check.detail])),
    );
    return ok ? EXIT.done : EXIT.failed;
  },
});

function failed(name: string, error: unknown): Check {
  return { name, ok: false, detail: messageOf(error) };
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

/** Not a failure: most people do not want a shared or a large database copied before every test run. */
async function checkDatabases(context: Context): Promise<Check[]> {
  return (await noteDatabases(context)).map(({ detail }) => ({ name: 'database', ok: true, detail }));
}

/** Also checks that the hook has fired, since some harnesses silently skip one whose settings look right. */
async function checkHarness(harness: Harness, invocation: Invocation, lastFired: string | undefined): Promise<Check[]> {
  const { name } = harness;
  const scopes = [{}, { project: true }, { machine: true }];
  const [user, ...others] = scopes.map((flags) => harness.inspect(siteOf(invocation, flags)));
  // Not every harness has settings for a project or a machine.
  const inspections = await Promise.all([user, ...others.map((inspection) => inspection.catch(() => undefined))]);
  const installed = inspections.flatMap((inspection) => (inspection?.installed ? [inspection] : []));
  if (installed.length === 0 && lastFired === undefined) {
    return harness.detect(invocation.env) ? [failed(name, `It has no hooks. Run \`unregret install ${name}\`.`)] : [];
  }
  const problems = installed.flatMap((inspection) => inspection.problems).map((problem) => failed(name, problem));
  if (lastFired === undefined) {
    return [
      failed(name, 'Its hook has never fired. Start it again, let it run a command, and look here again.'),
      ...problems,
    ];
  }
  const detail = `last fired ${when(lastFired)}${installed.length > 0 ? '' : `, but has no hooks here now. Run \`unregret install ${name}\`.`}`;
  return [{ name, ok: installed.length > 0, detail, lastFired }, ...problems];
}
