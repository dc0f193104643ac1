import { once } from 'node:events';
import path from 'node:path';
import { ownFolder } from '../../../system/home.ts';
import { command, wholeNumber } from '../../command.ts';

export default command({
  usage: `serve [--port N] [--host ADDRESS] [--data DIR]
    Runs the service on Node, on embedded stores unless the environment names DynamoDB and S3. Logs go to standard error.
    --port N        8787 by default; 0 takes any free one
    --host ADDRESS  127.0.0.1 by default
    --data DIR      where the embedded stores live; server/ in unregret's own folder by default`,
  options: { port: { type: 'string' }, host: { type: 'string' }, data: { type: 'string' } },
  async run({ flags, env, cwd, output }) {
    const port = wholeNumber('port', flags.port ?? '8787', 0, 65_535);
    const folder = path.resolve(cwd, flags.data ?? path.join(ownFolder(env), 'server'));
    const log = (line: string): void => void process.stderr.write(`${line}\n`);
    const { serve } = await import('../../../../functions/node.ts');
    const host = flags.host ?? '127.0.0.1';
    const { url, adminToken, close } = await serve({ folder, host, port, env, log, ownsProcess: true });
    const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    output.result({ url, adminToken }, [
      `The service is at ${url}`,
      ...(adminToken ? ["This is the first admin's token. It is shown only now:", '', `  ${adminToken}`, ''] : []),
      `On each machine: unregret init --url ${env.UNREGRET_PUBLIC_URL || url} --token TOKEN`,
    ]);
    await ended;
    await close();
  },
});
