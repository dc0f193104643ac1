import { MAX_TOKEN_DAYS } from '../../../../shared/protocol/access/token.ts';
import { all } from '../../../client/all.ts';
import type { Client } from '../../../client/index.ts';
import { command, wholeNumber } from '../../command.ts';
import { asOperator } from '../../operator.ts';
import { type Output, table, when } from '../../output.ts';
import { serviceUrl } from '../../service-url.ts';
import { verbOf } from '../../verbs.ts';

export default command({
  usage: `org create NAME | list | token ID [--member NAME] [--days N]
    For the service's operator, with its secret in UNREGRET_OPERATOR_SECRET.
    create NAME  a new organisation, and its first admin token
    list         the organisations and their ids
    token ID     a new admin token, for an organisation that has lost its own; its audit log shows it
    --url URL    the service, or UNREGRET_URL`,
  options: { url: { type: 'string' }, member: { type: 'string' }, days: { type: 'string' } },
  args: [0, 2],
  async run(run) {
    const { env, flags, output } = run;
    const { verb, args } = verbOf(run, {
      create: { flags: ['url'], args: [1, 1] },
      list: { flags: ['url'] },
      token: { flags: ['url', 'member', 'days'], args: [1, 1] },
    });
    const [subject = ''] = args;
    const url = serviceUrl(env, flags.url);
    const handOver = (adminToken: string): string[] => [
      "This is its admin's token. It is shown only now:",
      `\n  ${adminToken}\n`,
      `Its admin starts with: unregret init --url ${url} --token TOKEN`,
    ];

    return asOperator(env, url, async ({ orgs }) => {
      if (verb === 'list') return list(orgs, output);
      if (verb === 'create') {
        const org = await orgs.create({ name: subject });
        return output.result(org, [`${org.name} is organisation ${org.id}.`, ...handOver(org.adminToken)]);
      }
      const days = flags.days === undefined ? undefined : wholeNumber('days', flags.days, 1, MAX_TOKEN_DAYS);
      const issued = await orgs.adminToken(subject.toLowerCase(), { member: flags.member ?? 'admin', days });
      return output.result(issued, handOver(issued.token));
    });
  },
});

async function list(orgs: Client['orgs'], output: Output): Promise<void> {
  const found = (await all(orgs.list())).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const rows = found.map(({ id, createdAt, name }) => [id, when(createdAt), name]);
  output.result(found, table([['ID', 'CREATED', 'NAME'], ...rows]));
}
