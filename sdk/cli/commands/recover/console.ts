import { once } from 'node:events';
import type { Context } from '../../../core/context.ts';
import { flushAccount } from '../../../core/upkeep/background.ts';
import { openInBrowser } from '../../../integrations/console/browser.ts';
import { machineOf } from '../../../integrations/console/machine.ts';
import { command, UsageError, wholeNumber } from '../../command.ts';

export default command({
  usage: `console [--no-open] [--port N]
    Opens the console in a browser, signed in. In local mode it also serves it, until Ctrl-C.
    --no-open  only print the link, which works once and for two minutes
    --port N   in local mode, the port on 127.0.0.1; any free one by default`,
  options: { 'no-open': { type: 'boolean' }, port: { type: 'string' } },
  async run({ flags, env, cwd, output, engine }) {
    const port = wholeNumber('port', flags.port ?? '0', 0, 65_535);
    const open = async (): Promise<Context> => (await engine()).context({ env, cwd, recovering: true });
    const { account } = await open();
    const { address, client } = account.service;
    const signIn = async (url: string, ...more: string[]): Promise<void> => {
      const { ticket, expiresAt } = await client.tickets.create();
      const link = `${url.replace(/\/+$/, '')}/#ticket=${ticket}`;
      output.result({ url, link, expiresAt }, ['This link signs you in once, within two minutes:', '', link, ...more]);
      if (!flags['no-open'] && !output.json) openInBrowser(link, env);
    };

    if ('url' in address) {
      if (flags.port) throw new UsageError(`--port is for local mode. The console is served by ${address.url}.`);
      return signIn(address.url);
    }
    await flushAccount(account).catch((error) => output.warn(`The newest backups are not listed. ${error.message}`));
    const { serveLocal } = await import('../../../../functions/node.ts');
    const { url, close } = await serveLocal(address.folder, port, machineOf(open));
    try {
      const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      await signIn(url, '', 'The console runs until you press Ctrl-C.');
      await ended;
    } finally {
      await close();
    }
  },
});
