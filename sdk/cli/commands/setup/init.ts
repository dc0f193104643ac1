import { printable } from '../../../../shared/privacy/printable.ts';
import type { Context } from '../../../core/context.ts';
import { reportPresence } from '../../../core/upkeep/presence.ts';
import type { Installation } from '../../../integrations/harnesses/harness.ts';
import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import { isWithin, physical } from '../../../system/disk/paths.ts';
import type { Env } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { ownFolder, userHome } from '../../../system/home.ts';
import { type Address, addressOf, Incomplete, NotSetUp, openService } from '../../../system/service/service.ts';
import { changeSettings, readSettings, ServiceUrl } from '../../../system/settings/settings.ts';
import { command, EXIT, type Run, UsageError } from '../../command.ts';
import { coverageLines, coverageOf } from '../../coverage.ts';
import { type Exposed, exposedIn, protectExposed } from '../../exposed.ts';
import { installationLines, lastingSiteOf } from '../../hooks-setup.ts';
import type { Invocation } from '../../invocation.ts';
import { offerOwnModel } from '../../own-model-offer.ts';
import { offerKernelWatch } from '../../watch-status.ts';

type Hooked = { harness: string } & (Installation | { error: string });

export default command({
  usage: `init [--local | --url URL --token TOKEN] [--no-hooks] [--protect] [--own-model]
    Chooses where backups go, installs hooks for the harnesses that it finds, and says what is covered in this project.
    It is safe to run again, as after an upgrade.
    --local        keep backups on this machine; the default if no service is set
    --url URL      a service, or UNREGRET_URL
    --token TOKEN  your token for it, or UNREGRET_TOKEN
    --no-hooks     install no hooks
    --protect      cover what the project uses elsewhere, such as a database on another machine, without asking
    --own-model    let Claude Code's or Codex's own model plan for calls that no rule knows, on your quota, without asking`,
  options: {
    local: { type: 'boolean' },
    url: { type: 'string' },
    token: { type: 'string' },
    'no-hooks': { type: 'boolean' },
    protect: { type: 'boolean' },
    'own-model': { type: 'boolean' },
  },
  async run(run) {
    const { env, flags, output } = run;
    const address = chooseAddress(env, flags);
    // Check the token with the service before saving anything.
    const service = await openService(address, env);
    const org = await service.client.orgs.self({ retries: 1 }).finally(() => service.close());
    const unset = { local: undefined, url: undefined, token: undefined };
    const where = 'url' in address ? { url: address.url } : { local: true };
    changeSettings(env, { ...unset, ...where, ...('token' in address && address) });

    // The environment would otherwise win over what was just chosen.
    const chosen = { ...env, UNREGRET_URL: undefined, UNREGRET_TOKEN: undefined };
    const { account } = await (await run.engine()).context({ env: chosen, cwd: '/' });
    account.policy.update(await account.service.client.policy.get());
    await account.vault.keys.register();
    await reportPresence(account);

    const hooks = flags['no-hooks'] ? [] : await installFound(run);
    output.text([
      'url' in address
        ? `Backups go to ${address.url}, for ${service.member} of ${org.name}.`
        : `Backups stay on this machine, encrypted, in ${address.folder}.`,
      ...hooks.flatMap((one) =>
        'error' in one ? [`${one.harness}: ${one.error}`] : installationLines(one.harness, one),
      ),
      hooks.length > 0
        ? 'Start your agent again. `unregret doctor` then shows that its hooks fire.'
        : `No hooks were installed. \`unregret install HARNESS\` adds them for ${Object.keys(HARNESSES).join(', ')}.`,
    ]);
    output.text(await offerKernelWatch(env, output));
    const hooked = hooks.flatMap((one) => ('error' in one ? [] : one.harness));
    output.text(await offerOwnModel(account, hooked, { env, output, agreed: flags['own-model'] }));
    // The set-up is done, so a project that cannot be read does not fail it.
    const project = await coverProject(run, chosen).catch((error) => output.warn(messageOf(error)));
    output.result({ ...where, home: ownFolder(env), org: org.id, member: service.member, hooks, ...project }, []);
    if ('folder' in address && env.UNREGRET_URL)
      output.warn('UNREGRET_URL is set, and wins over local mode wherever it is.');
    return hooks.some((one) => 'error' in one) ? EXIT.failed : EXIT.done;
  },
});

/** Offers to protect what is exposed, and then says what is covered. */
async function coverProject(
  { cwd, output, engine, flags }: Pick<Run, 'cwd' | 'output' | 'engine'> & { flags: { protect?: boolean } },
  env: Env,
): Promise<object> {
  const open = async (): Promise<Context> => (await engine()).context({ env, cwd });
  const context = await open();
  if (isWithin(physical(userHome(env)), context.workspace.root)) {
    output.text([
      '',
      "Whatever a call is known to change is saved. Before any other call, the agent's project and its local databases are covered.",
      'Run `unregret init` in a project to see what that takes in, and what it leaves exposed.',
    ]);
    return {};
  }
  let coverage = await coverageOf(context);
  const chosen: Exposed[] = [];
  for (const one of exposedIn(context, coverage)) {
    const question = printable(`A script could change ${one.what}. Save it before every such call?`);
    if (flags.protect || (output.interactive && (await output.confirm(question)))) chosen.push(one);
  }
  if (chosen.length > 0) {
    output.text(`Added ${chosen.map(({ entry }) => entry).join(', ')} to ${await protectExposed(context, chosen)}.`);
    coverage = await coverageOf(await open());
  }
  const [exposed, { links: _, ...covered }] = [exposedIn(context, coverage), coverage];
  output.text([
    '',
    ...coverageLines({ ...coverage, databases: coverage.databases.filter(({ standing }) => standing) }),
  ]);
  if (exposed.length > 0) {
    const lines = exposed.map(({ what }) => `  ${what}`);
    output.text([
      'Exposed, since only a call that names it saves it:',
      ...lines,
      '`unregret init --protect` covers that too.',
    ]);
  }
  return { ...covered, exposed };
}

function chooseAddress(env: Env, { local, url, token }: { local?: boolean; url?: string; token?: string }): Address {
  if (local && (url ?? token) !== undefined) throw new UsageError('Give --local or --url and --token, not both.');
  if (url !== undefined && !ServiceUrl.safeParse(url).success)
    throw new UsageError(`--url takes an http or https URL, not "${url}".`);
  const settings = readSettings(env);
  const given = { ...env, UNREGRET_URL: url ?? env.UNREGRET_URL, UNREGRET_TOKEN: token ?? env.UNREGRET_TOKEN };
  try {
    if (!local) return addressOf(given, settings);
  } catch (error) {
    if (error instanceof Incomplete)
      throw new UsageError('A service needs both --url and --token, or `unregret login` first.');
    if (!(error instanceof NotSetUp)) throw error;
  }
  return addressOf(
    { ...env, UNREGRET_URL: '', UNREGRET_TOKEN: '' },
    { ...settings, url: undefined, token: undefined, local: true },
  );
}

/** Installs into each detected harness. Broken settings in one don't stop the others. */
async function installFound(invocation: Invocation): Promise<Hooked[]> {
  const hooks: Hooked[] = [];
  for (const [name, load] of Object.entries(HARNESSES)) {
    const harness = await load();
    if (!harness.detect(invocation.env)) continue;
    const installation = await harness
      .install(lastingSiteOf(invocation))
      .catch((error) => ({ error: messageOf(error) }));
    hooks.push({ harness: name, ...installation });
  }
  return hooks;
}
