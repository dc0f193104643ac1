import type { Policy, PolicyDocument } from '../../../../shared/protocol/backups/policy.ts';
import type { Shortened } from '../../../../shared/protocol/backups/retention.ts';
import type { Client } from '../../../client/index.ts';
import {
  type Change,
  changesBetween,
  editPolicy,
  keysOf,
  readPolicyText,
} from '../../../core/retention/policy-edit.ts';
import { valueAt } from '../../../system/settings/settings.ts';
import { command, type Run, UsageError } from '../../command.ts';
import { CONSENT_OPTIONS, unlessAgreed } from '../../consent.ts';
import { readNamedText } from '../../named-text.ts';
import { count, size, table, when } from '../../output.ts';

const MOST_EXAMPLES = 10;

/** What a policy would do to the backups that exist. */
interface Effect {
  effectiveAt?: string;
  /** Backups that would expire sooner than they do now, and among them those that would expire at `effectiveAt`. */
  shortened: number;
  expiring: { backups: number; bytes: number; examples: Shortened[] };
}

export default command({
  usage: `policy get [NAME] | set (FILE | - | NAME VALUE [NAME VALUE ...]) [--dry-run] [--yes]
    get prints the organisation's policy as JSON. set shows what would change and expire, and then asks.
    A file, or - for standard input, replaces the whole policy. A dotted name changes one setting:
    unregret policy set retention.days 14 retention.kinds.sql 90 quota.gigabytes 500 --yes
    The value "default" resets a setting, or removes an override.
    --dry-run  show the preview, and change nothing
    --yes      go ahead without asking`,
  options: CONSENT_OPTIONS,
  args: [0, Number.POSITIVE_INFINITY],
  run(run) {
    const [verb = 'get', ...args] = run.args;
    if (verb === 'get' && args.length <= 1) return get(run, args[0]);
    if (verb === 'set') return set(run, args);
    throw new UsageError('Say `get`, with at most a name, or `set`.');
  },
});

async function get({ output, context }: Run<typeof CONSENT_OPTIONS>, name: string | undefined): Promise<void> {
  const document = await (await context()).account.service.client.policy.get();
  const value = name === undefined ? document : (valueAt(keysOf(name), document) ?? null);
  output.result(value, JSON.stringify(value, null, 2));
  // On standard error, so that the output stays a file for `policy set`.
  if (!output.json) for (const line of pendingLines(document)) output.warn(line);
}

async function set(
  { flags, cwd, output, context }: Run<typeof CONSENT_OPTIONS>,
  args: string[],
): Promise<number | undefined> {
  const edit = await editFrom(args, cwd);
  const { account } = await context();
  const { client } = account.service;
  const { policy: document, etag } = await client.policy.getTagged();
  const { pending: _, ...current } = document;
  const policy = edit(current);
  const changes = changesBetween(current, policy);
  const effect = await effectOf(client, policy);
  if (changes.length === 0) {
    output.result({ applied: false, changes, policy: document }, [
      'The policy is already so.',
      ...pendingLines(document),
    ]);
    return undefined;
  }

  output.text([...changeLines(changes), ...minimumLines(current, policy), ...effectLines(effect)]);
  const stop = await unlessAgreed(flags, output);
  if (stop !== undefined) {
    output.result({ applied: false, changes, ...effect, policy }, []);
    return stop;
  }
  const written = await client.policy.set(policy, { ifMatch: etag });
  account.policy.update(written);
  output.result({ applied: true, changes, ...effect, policy: written }, [
    'The policy is set.',
    ...pendingLines(written),
  ]);
  return undefined;
}

/** Input is read, and a file checked, before the service is asked anything. */
async function editFrom(args: string[], cwd: string): Promise<(current: Policy) => Policy> {
  if (args.length > 0 && args.length % 2 === 0) {
    const pairs = args.flatMap((name, at): [string, string][] => (at % 2 ? [] : [[name, args[at + 1] as string]]));
    return (current) => editPolicy(current, pairs);
  }
  const [file = '-', extra] = args;
  if (extra !== undefined || (args.length === 0 && process.stdin.isTTY)) {
    throw new UsageError('`set` takes one file, or a value for each name.');
  }
  const { text, what } = await readNamedText(file, cwd, ' A setting takes a value after its name.');
  const policy = readPolicyText(text, what);
  return () => policy;
}

async function effectOf(client: Client, policy: Policy): Promise<Effect> {
  const effect: Effect = { shortened: 0, expiring: { backups: 0, bytes: 0, examples: [] } };
  const { expiring } = effect;
  for await (const { items, effectiveAt = '' } of client.policy.preview(policy)) {
    effect.effectiveAt = effectiveAt || undefined;
    effect.shortened += items.length;
    for (const backup of items.filter(({ wouldExpireAt }) => wouldExpireAt <= effectiveAt)) {
      expiring.bytes += backup.bytes;
      if (++expiring.backups <= MOST_EXAMPLES) expiring.examples.push(backup);
    }
  }
  return effect;
}

function changeLines(changes: Change[]): string[] {
  const shown = (value: unknown): string => JSON.stringify(value) ?? '(none)';
  return table(changes.map(({ name, from, to }) => [name, `${shown(from)} -> ${shown(to)}`]));
}

function minimumLines({ retention: before }: Policy, { retention: after }: Policy): string[] {
  if (after.minimumDays > before.minimumDays) {
    const age = count(after.minimumDays, 'day');
    return [
      `Nobody will be able to purge a backup younger than ${age}. For the backups that this covers, it is final.`,
    ];
  }
  if (after.minimumDays === before.minimumDays) return [];
  return [`Backups made before the change takes effect keep the minimum of ${count(before.minimumDays, 'day')}.`];
}

function effectLines({ effectiveAt, shortened, expiring }: Effect): string[] {
  if (effectiveAt === undefined) return ['It would take effect at once, and make no backup expire sooner.'];
  const { backups, bytes, examples } = expiring;
  const rows = examples.map(({ id, member, project = '' }) => [id, member, project]);
  return [
    `What is shorter would take effect on ${when(effectiveAt)}, and the rest at once.`,
    `${count(shortened, 'backup')} would expire sooner; ${backups || 'none'} at that moment${backups ? `, holding ${size(bytes)}:` : '.'}`,
    ...table(backups > rows.length ? [...rows, [`and ${backups - rows.length} more`]] : rows, '  '),
  ];
}

function pendingLines({ pending = [] }: PolicyDocument): string[] {
  return pending.map(
    ({ effectiveAt, meanwhile }) =>
      `Until ${when(effectiveAt)} the earlier retention (${count(meanwhile.days, 'day')} by default) still keeps ` +
      'backups. Setting that back before then loses nothing.',
  );
}
