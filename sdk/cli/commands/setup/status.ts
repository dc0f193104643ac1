import { ServiceError } from '../../../client/index.ts';
import { policyOf } from '../../../core/context.ts';
import { lastUploadFailure } from '../../../core/upkeep/background.ts';
import { ask } from '../../../resident/connect.ts';
import { heartbeats } from '../../../system/heartbeat.ts';
import { kernelWatch } from '../../../system/watch/abilities.ts';
import { strayBackups } from '../../../vault/strays.ts';
import { command } from '../../command.ts';
import { coverageLines, coverageOf } from '../../coverage.ts';
import { count, size, table, when } from '../../output.ts';
import { describeWatch } from '../../watch-status.ts';

export default command({
  usage: `status
    Where backups go, what waits to be uploaded, and what is saved and left out before a call.`,
  async run({ env, output, context }) {
    const here = await context();
    const { account, workspace } = here;
    const { address, member, client, outage } = account.service;
    if (outage) outage.enabled = true;
    const problem = await client.policy.get({ retries: 0, timeout: 5000 }).then(
      (policy) => void account.policy.update(policy),
      (error) => (error instanceof ServiceError && error.status > 0 ? error.message : 'no answer'),
    );
    account.vault.refresh();
    const backups = new Set(account.vault.spool.pending().map(({ id }) => id)).size;
    const strays = strayBackups(account.vault);
    const pending = { backups, bytes: account.vault.spool.size, failure: lastUploadFailure(account), strays };
    const { onGap, privacy, retention } = policyOf(here);
    const watch = { kernel: kernelWatch(here.settings).place !== undefined, sees: describeWatch(here.settings) };
    const hooks = heartbeats(account.ownFolder);
    const resident = await ask(env, { type: 'ping' });
    const coverage = await coverageOf(here);
    const { links: _, ...covered } = coverage;

    const service = {
      ...('url' in address ? { url: address.url } : { local: true }),
      member,
      reachable: !problem,
      problem,
    };
    const fired = Object.entries(hooks).map(([name, at]) => `${name} last fired ${when(at ?? '')}`);
    const waiting = `${count(backups, 'backup')} waiting, ${size(pending.bytes)}. ${pending.failure?.message ?? ''}`;
    output.result(
      {
        service,
        home: account.ownFolder,
        resident,
        pending,
        hooks,
        watch,
        onGap,
        workspace,
        ...covered,
      },
      [
        ...table([
          [
            'Service',
            `${'url' in address ? `${address.url}, as ${member}` : address.folder}${problem ? ` (${problem})` : ''}`,
          ],
          ['Uploads', backups > 0 ? waiting : 'none waiting'],
          ...(strays ? [['', strays]] : []),
          ['Watch', watch.sees],
          ['Hooks', fired.join('; ') || 'none has fired yet'],
          ['Process', resident ? `${resident.pid}, in the background` : 'not running; the next hook starts it'],
          [
            'Policy',
            `kept for ${count(retention.days, 'day')}; planning is ${privacy.planning}; when a call would destroy what cannot be saved, ${onGap}`,
          ],
        ]),
        '',
        ...coverageLines(coverage),
      ],
    );
  },
});
