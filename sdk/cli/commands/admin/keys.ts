import { Custody } from '../../../../shared/protocol/access/org-key.ts';
import { ServiceError } from '../../../client/index.ts';
import { changeToKit, changeToManaged, type Outcome, rotateManaged } from '../../../vault/custody/change.ts';
import { rotateSecret } from '../../../vault/custody/secret.ts';
import { type KeyStatus, keyStatus } from '../../../vault/custody/status.ts';
import { command, EXIT, type Run, UsageError } from '../../command.ts';
import { asOperator } from '../../operator.ts';
import { count, table } from '../../output.ts';
import { fileAt, kitAt } from '../../reading.ts';
import { capped } from '../../report.ts';
import { serviceUrl } from '../../service-url.ts';
import { oneOf, verbOf } from '../../verbs.ts';

const OPTIONS = {
  kit: { type: 'string' },
  'new-kit': { type: 'string' },
  leaked: { type: 'boolean' },
  url: { type: 'string' },
} as const;
type KeysRun = Run<typeof OPTIONS>;

export default command({
  usage: `keys [status | custody WHO | rotate | trust KEY | rotate-secret]
    status [--kit FILE]               who holds the organisation's key; with a kit, whether that opens every vault
    custody customer --new-kit FILE   write a recovery kit, and leave the service with no key
    custody managed --kit FILE        hand the keys back to the service
    rotate                            replace the organisation's key, under managed custody
    rotate --kit FILE --new-kit FILE  the same, under customer custody
    trust KEY                         accept this key on this machine, after an admin has confirmed its id
    rotate-secret [--url URL]         for the operator: free the stores of UNREGRET_OLD_SECRET, and keep its tokens
    rotate-secret --leaked            the same, but its tokens end with it
    A change that was cut short loses nothing. Run the same command again to finish it.`,
  options: OPTIONS,
  args: [0, 2],
  async run(run) {
    const { verb, args } = verbOf(
      { args: run.args.length > 0 ? run.args : ['status'], flags: run.flags },
      {
        status: { flags: ['kit'] },
        custody: { flags: ['kit', 'new-kit'], args: [1, 1] },
        rotate: { flags: ['kit', 'new-kit'] },
        trust: { args: [1, 1] },
        'rotate-secret': { flags: ['leaked', 'url'] },
      },
    );
    const [subject = ''] = args;
    if (verb === 'status') return report(run, [], run.flags.kit);
    if (verb === 'custody') return change(run, oneOf('Custody', subject, Custody.options));
    if (verb === 'rotate') return change(run);
    if (verb === 'rotate-secret') return secret(run);
    await (await run.context()).account.vault.keys.orgKey(subject);
    return report(run, ['This machine now trusts that key.']);
  },
});

/** Changes to this custody, or without one rotates the key under the current custody. */
async function change(run: KeysRun, custody?: Custody): Promise<number> {
  const { client } = (await run.context()).account.service;
  const [org, kit, newKit] = [await client.orgs.self(), await kitAt(run, run.flags.kit), run.flags['new-kit']];
  let changing: Promise<Outcome>;
  if ((custody ?? org.custody) === 'customer') {
    if (newKit === undefined) throw new UsageError('Say where to write the new recovery kit, with --new-kit FILE.');
    changing = changeToKit(client, org, fileAt(run, newKit), kit);
  } else if (newKit !== undefined) {
    throw new UsageError('Managed custody has no kit to write. To get one: unregret keys custody customer.');
  } else changing = custody ? changeToManaged(client, org, kit) : rotateManaged(client, org);

  const outcome = await changing.catch((error) => {
    if (!(error instanceof ServiceError) || error.code === 'forbidden') throw error;
    const keep = newKit === undefined ? '' : `Keep ${newKit} if it was written. `;
    error.message += ` No key is lost. ${keep}Run the same command again to finish.`;
    throw error;
  });
  const done = outcome === 'changed' ? 'The key was changed.' : 'No new key was made. The last change is finished.';
  const keep = `${newKit} is the only copy of the recovery kit. Put it in two safe places, then remove it from here.`;
  return report(run, outcome === 'changed' && newKit !== undefined ? [done, keep] : [done], newKit, outcome);
}

async function secret({ env, flags, output }: KeysRun): Promise<number> {
  const done = await asOperator(env, serviceUrl(env, flags.url), (client) => rotateSecret(client, !flags.leaked));
  const tokens = flags.leaked ? 'Its tokens end with it.' : `${count(done.tokens, 'token')} will outlast it.`;
  output.result(done, [
    `Every organisation's key is under the master secret ${done.secret}; ${done.keys} moved just now.`,
    done.oldSecrets.length > 0 ? `UNREGRET_OLD_SECRET may be dropped. ${tokens}` : 'No UNREGRET_OLD_SECRET is set.',
  ]);
  return EXIT.done;
}

/** Ends every subcommand with the current status, as read back from the service and from the kit's file. */
async function report(run: KeysRun, opening: string[], kitFile?: string, outcome?: Outcome): Promise<number> {
  const kit = await kitAt(run, kitFile);
  const { service, vault } = (await run.context()).account;
  await vault.keys.orgKey();
  const found = await keyStatus(service.client, kit);
  const troubles = troublesOf(found);
  run.output.result({ ok: troubles.length === 0, outcome, ...found }, [...opening, ...factsOf(found), ...troubles]);
  return troubles.length === 0 ? EXIT.done : EXIT.incomplete;
}

function factsOf({ custody, key, vaults, kit }: KeyStatus): string[] {
  const holder = custody === 'managed' ? 'the service holds the key' : 'the recovery kit holds the key';
  return table([
    ['Custody', `${custody}: ${holder}`],
    ['Key', key],
    ['Vaults', String(vaults)],
    ...(kit ? [['Kit', `opens ${vaults - kit.unopened.length} of them`]] : []),
  ]);
}

function troublesOf({ settled, behind, kit }: KeyStatus): string[] {
  const listed = (vaults: KeyStatus['behind'], heading: string): string[] =>
    vaults.length > 0 ? [heading, ...capped(vaults, ({ id, member }) => [id, member])] : [];
  return [
    ...(settled ? [] : ['A change of key is not finished. An admin finishes it by running its command again.']),
    ...(kit && !kit.current ? ['That kit is not the one in force.'] : []),
    ...listed(kit?.current ? kit.unopened : [], 'The kit does not open these. Only their own installations do:'),
    ...listed(settled ? behind : [], 'These are wrapped to an earlier kit. Repeat the change that replaced it:'),
  ];
}
