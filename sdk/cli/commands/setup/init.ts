import { reportPresence } from '../../../core/upkeep/presence.ts';
import type { Installation } from '../../../integrations/harnesses/harness.ts';
import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import type { Env } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { ownFolder } from '../../../system/home.ts';
import { type Address, addressOf, Incomplete, NotSetUp, openService } from '../../../system/service/service.ts';
import { changeSettings, readSettings, ServiceUrl } from '../../../system/settings/settings.ts';
import { command, EXIT, UsageError } from '../../command.ts';
import { installationLines, lastingSiteOf } from '../../hooks-setup.ts';
import type { Invocation } from '../../invocation.ts';

type Hooked = { harness: string } & (Installation | { error: string });

export default command({
  usage: `init [--local | --url URL --token TOKEN] [--no-hooks]
    Chooses where backups go, and installs hooks for the harnesses that it finds. It is safe to run again.
    --local        keep backups on this machine; the default if no service is set
    --url URL      a service, or UNREGRET_URL
    --token TOKEN  your token for it, or UNREGRET_TOKEN
    --no-hooks     install no hooks`,
  options: {
    local: { type: 'boolean' },
    url: { type: 'string' },
    token: { type: 'string' },
    'no-hooks': { type: 'boolean' },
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
    output.result({ ...where, home: ownFolder(env), org: org.id, member: service.member, hooks }, [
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
    if ('folder' in address && env.UNREGRET_URL)
      output.warn('UNREGRET_URL is set, and wins over local mode wherever it is.');
    return hooks.some((one) => 'error' in one) ? EXIT.failed : EXIT.done;
  },
});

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
