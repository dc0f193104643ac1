import { DEFAULT_TOKEN_DAYS, MAX_TOKEN_DAYS, Role } from '../../../../shared/protocol/access/token.ts';
import { all } from '../../../client/all.ts';
import type { Client, NewToken, Token } from '../../../client/index.ts';
import type { Service } from '../../../system/service/service.ts';
import { command, UsageError, wholeNumber } from '../../command.ts';
import { type Output, table, when } from '../../output.ts';
import { oneOf, verbOf } from '../../verbs.ts';

const WARN_MILLISECONDS = 30 * 86_400_000;

export default command({
  usage: `token create --member NAME [--role ROLE] [--days N] | list [--member NAME] [--all] | revoke ID | revoke --member NAME
    Issues, lists and revokes the organisation's tokens. It needs an admin's.
    --member NAME  whose; \`revoke --member\` revokes all of theirs
    --role ROLE    agent (the default), admin, or writer, which stores backups and can read none
    --days N       how long it works; ${DEFAULT_TOKEN_DAYS} by default
    --all          also those that are revoked or expired
    --force        revoke even the last admin token`,
  options: {
    member: { type: 'string' },
    role: { type: 'string' },
    days: { type: 'string' },
    all: { type: 'boolean' },
    force: { type: 'boolean' },
  },
  args: [0, 2],
  async run(run) {
    const { flags, output } = run;
    const { verb, args } = verbOf(run, {
      create: { flags: ['member', 'role', 'days'] },
      list: { flags: ['member', 'all'] },
      revoke: { flags: ['member', 'force'], args: [0, 1] },
    });
    const service = async (): Promise<Service> => (await run.context()).account.service;
    if (verb === 'list') return list((await service()).client.tokens, flags, output);
    if (verb === 'revoke') {
      const [id] = args;
      if ((id === undefined) === (flags.member === undefined)) throw new UsageError('Give an id or --member.');
      return revoke(await service(), { id, ...flags }, output);
    }
    if (flags.member === undefined) throw new UsageError('Say whose token it is, with --member.');
    const role = oneOf('--role', flags.role ?? 'agent', Role.options);
    const days = flags.days === undefined ? undefined : wholeNumber('days', flags.days, 1, MAX_TOKEN_DAYS);
    return create((await service()).client.tokens, { member: flags.member, role, days }, output);
  },
});

/** Only the token goes to standard output, so that it can be piped into a secret store. */
async function create(tokens: Client['tokens'], { member, role, days }: NewToken, output: Output): Promise<void> {
  const issued = await tokens.create({ member, role, days });
  if (!output.json) {
    output.warn(
      `Token ${issued.id} is for ${member}, as ${role}, until ${when(issued.expiresAt)}. It is shown only now:`,
    );
  }
  output.result({ ...issued, member, role }, issued.token);
}

async function list(
  tokens: Client['tokens'],
  query: { member?: string; all?: boolean },
  output: Output,
): Promise<void> {
  const found = await gather(tokens, query);
  const heading = ['ID', 'MEMBER', 'ROLE', 'KIND', 'CREATED', 'STATE'];
  const row = (token: Token): string[] => {
    const { id, member, role, signIn = 'issued', createdAt } = token;
    return [id, member, role, signIn, when(createdAt), stateOf(token)];
  };
  output.result(found, found.length > 0 ? table([heading, ...found.map(row)]) : 'There is no such token.');

  const admins = found.filter(({ role, revokedAt }) => role === 'admin' && !revokedAt);
  const lasts = ({ signIn, expiresAt }: Token) => signIn || Date.parse(expiresAt) > Date.now() + WARN_MILLISECONDS;
  if (query.member === undefined && !admins.some(lasts)) {
    output.warn('Every admin token expires within 30 days. Run `unregret token create --role admin --member NAME`.');
  }
}

async function revoke(
  { client: { tokens }, tokenId }: Service,
  { id, member, force }: { id?: string; member?: string; force?: boolean },
  output: Output,
): Promise<void> {
  const theirs = id === undefined ? await gather(tokens, { member }) : [];
  // Revoke the caller's own token last, since it is needed to revoke the others.
  theirs.sort((a, b) => Number(a.id === tokenId) - Number(b.id === tokenId));
  const ids = id === undefined ? theirs.map((token) => token.id) : [id.toLowerCase()];
  if (ids.length === 0) throw new Error(`${member} has no token that works. \`unregret token list\` shows who has.`);
  const revoked: Token[] = [];
  for (const one of ids) {
    const token = await tokens.revoke(one, { force });
    revoked.push(token);
    output.text(`Token ${token.id} of ${token.member} is revoked, everywhere within 30 seconds.`);
  }
  const signedIn = revoked.find(({ signIn }) => signIn)?.member;
  const again = signedIn ? ` They can sign in again until you run \`unregret trust block ${signedIn}\`.` : '';
  output.result(id === undefined ? revoked : revoked[0], `Their backups are kept.${again}`);
}

async function gather(tokens: Client['tokens'], query: { member?: string; all?: boolean }): Promise<Token[]> {
  const found = await all(tokens.list({ member: query.member, all: query.all }));
  return found.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

function stateOf({ revokedAt, expiresAt, signIn }: Token): string {
  if (revokedAt) return `revoked ${when(revokedAt)}`;
  if (signIn === 'person') return 'renews itself';
  return `${Date.parse(expiresAt) > Date.now() ? 'expires' : 'expired'} ${when(expiresAt)}`;
}
