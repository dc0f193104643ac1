import net from 'node:net';
import path from 'node:path';
import type { McpHop } from '../../../shared/protocol/servers/mcp.ts';
import { ownListingFolder } from '../../kinds/common/mcp/directory.ts';
import type { Env } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { system } from '../../system/os/index.ts';
import { makePrivateFolder } from '../../system/own-files.ts';
import { socketPath } from '../../system/sockets.ts';
import type { Keep } from '../browser/hold.ts';
import { inject } from '../browser/injection.ts';
import { answer } from '../browser/line.ts';
import { RequestGuard } from '../browser/request-guard.ts';
import type { CallGuardOptions } from './session.ts';

/** The watch on the browser of a wrapped Playwright server. The server holds each request, and the proxy backs it up. */
export interface BrowserWatch {
  /** How the server must be started. */
  hop: McpHop;
  env: Env;
  /** Assigns later requests to this session. */
  enter(session: string | undefined): void;
  /** Waits for the backups of what the pages have sent. */
  settled(): Promise<void>;
  /** What the agent must be told with this tool's answer, if anything. */
  trouble(tool: unknown): string | undefined;
  close(): Promise<void>;
}

export async function watchBrowser(
  hop: McpHop,
  server: Extract<McpHop['server'], { argv: unknown }>,
  options: CallGuardOptions,
): Promise<BrowserWatch> {
  const { engine, caller, warn } = options;
  const requestGuard = new RequestGuard(engine, caller);
  const stops: string[] = [];
  let session: string | undefined = options.session;
  let begun = false;

  const keep: Keep = async (held, send) => {
    const stopped = await requestGuard.keep(held, send, {
      session,
      harness: 'mcp',
      onProtected: ({ message }) => message && warn(message),
    });
    if (stopped !== undefined) stops.push(stopped);
    return stopped;
  };
  const listener = net.createServer((connection) => {
    begun = true;
    answer(connection, keep).catch((error) => warn(`unregret saved nothing before a request: ${messageOf(error)}`));
  });
  const folder = path.join(ownListingFolder(caller.env), 'browser');
  makePrivateFolder(folder);
  const socket = socketPath(folder);
  await system.listen(listener.unref(), socket);
  const { argv, env } = inject(server.argv, caller.env, server.cwd, system.addressOf(socket));

  return {
    hop: { ...hop, server: { ...server, argv } },
    env,
    enter(entered) {
      session = entered;
    },
    settled: () => requestGuard.settled(),
    trouble(tool) {
      if (!begun && tool === 'browser_navigate') {
        begun = true;
        return 'unregret is not watching this browser, so what its pages change is not backed up. Tell the user.';
      }
      return stops.splice(0).join('\n\n') || undefined;
    },
    async close() {
      await requestGuard.settled();
      listener.close();
    },
  };
}
