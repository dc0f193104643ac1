import fs from 'node:fs';
import path from 'node:path';
import { flushAccount } from '../../../core/upkeep/background.ts';
import type { Installation } from '../../../integrations/harnesses/harness.ts';
import { loadHarness } from '../../../integrations/harnesses/hooks.ts';
import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import { ask } from '../../../resident/connect.ts';
import { messageOf } from '../../../system/errors.ts';
import { ownFolder } from '../../../system/home.ts';
import { removeOwnFolder } from '../../../system/removal.ts';
import { command, EXIT, type Run, UsageError } from '../../command.ts';
import { CONSENT_OPTIONS, unlessAgreed } from '../../consent.ts';
import { SCOPE_OPTIONS, SCOPE_USAGE, SCOPES, siteOf } from '../../hooks-setup.ts';
import { count } from '../../output.ts';

const OPTIONS = { ...SCOPE_OPTIONS, ...CONSENT_OPTIONS, all: { type: 'boolean' }, purge: { type: 'boolean' } } as const;

type Removed = { harness: string } & (Installation | { error: string });

export default command({
  usage: `uninstall (HARNESS [--project | --machine] | --all [--purge [--dry-run] [--yes]])
    Takes unregret's hooks out of a harness's settings. Backups stay.
    ${SCOPE_USAGE}
    --all      out of every harness's settings for this user, this project and this machine
    --purge    then also delete the settings, keys and backups on this machine, for good`,
  options: OPTIONS,
  args: [0, 1],
  async run(run) {
    const {
      args: [name],
      flags,
      output,
    } = run;
    if ((name === undefined) === !flags.all) throw new UsageError('Give a harness or --all.');
    if (flags.all && (flags.project || flags.machine)) throw new UsageError('--all takes every scope.');
    if ((flags.purge && !flags.all) || (flags['dry-run'] && !flags.purge))
      throw new UsageError('--purge goes with --all, and --dry-run with --purge.');
    if (name === undefined) return uninstallAll(run);
    const harness = await loadHarness(name);
    const removed = { harness: harness.name, ...(await harness.uninstall(siteOf(run, flags))) };
    output.result(removed, removalLines(removed));
    return EXIT.done;
  },
});

async function uninstallAll(run: Run<typeof OPTIONS>): Promise<number> {
  const { flags, env, output } = run;
  const home = ownFolder(env);
  if (flags.purge) {
    output.text([
      `This removes every hook, and deletes for good the settings and keys in ${home}.`,
      await fateOfBackups(run),
    ]);
    const stop = await unlessAgreed(flags, output);
    if (stop !== undefined) {
      output.result({ hooks: [], home, purged: false }, []);
      return stop;
    }
  }
  const hooks = await removeHooks(run);
  if (fs.existsSync(home)) await ask(env, { type: 'stop' });
  // A hook that stays would warn before every call once the folder is gone.
  const failed = hooks.some((one) => 'error' in one);
  const purged = flags.purge === true && !failed;
  if (purged) await (await run.engine()).close();
  const left = purged ? removeOwnFolder(home) : [];
  output.result({ hooks, home, purged, left }, [
    ...(hooks.length > 0 ? hooks.flatMap(removalLines) : ['No harness had hooks.']),
    'Hooks that were installed with --project in another repository stay until you run this there.',
    purged ? `The settings, keys and backups in ${home} are deleted.` : `The settings and backups in ${home} stay.`,
    ...left.map((file) => `  ${file} is not the client's, and stays.`),
    ...(purged ? ['To remove the program too: npm uninstall --global unregret'] : []),
  ]);
  return failed ? EXIT.failed : EXIT.done;
}

async function removeHooks(run: Run<typeof OPTIONS>): Promise<Removed[]> {
  const removed: Removed[] = [];
  for (const [name, load] of Object.entries(HARNESSES)) {
    const harness = await load();
    for (const site of SCOPES.map((flags) => siteOf(run, flags))) {
      // Not every harness has settings for a project or a machine.
      if (site.scope !== 'user' && !(await harness.inspect(site).catch(() => undefined))?.installed) continue;
      const result = await harness.uninstall(site).catch((error) => ({ error: messageOf(error) }));
      if ('error' in result || result.changed) removed.push({ harness: name, ...result });
    }
  }
  return removed;
}

/** Uploads what waits, since the spool is about to go. */
async function fateOfBackups({ context }: Run<typeof OPTIONS>): Promise<string> {
  const account = (await context().catch(() => undefined))?.account;
  const address = account?.service.address;
  if (!account || !address || !('url' in address))
    return 'All backups in that folder go too, and nothing can bring them back.';
  await flushAccount(account).catch(() => {});
  const waiting = new Set(account.vault.spool.pending().map(({ id }) => id)).size;
  const lost = waiting > 0 ? ` ${count(waiting, 'backup')} could not be uploaded, and would be lost.` : '';
  const local = fs.existsSync(path.join(account.ownFolder, 'service'))
    ? ' The backups that were made in local mode go too, and nothing can bring them back.'
    : '';
  return `Backups on ${address.url} stay until they expire. Under customer custody, only the recovery kit will open them.${lost}${local}`;
}

function removalLines(removed: Removed): string[] {
  if ('error' in removed) return [`${removed.harness}: ${removed.error}`];
  const { harness, changed, file, note } = removed;
  return [
    `${harness}: ${changed ? 'hooks removed from' : 'there were no hooks in'} ${file}`,
    ...(note ? [`  ${note}`] : []),
  ];
}
