import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { McpHop } from '../../../shared/protocol/servers/mcp.ts';
import { serverRule } from '../../../shared/tools/mcp/registry.ts';
import { startsElsewhere } from '../../../shared/tools/mcp/rule.ts';
import { playwright } from '../../../shared/tools/mcp/servers/playwright.ts';
import { publish } from '../../kinds/common/mcp/directory.ts';
import { describeWrapped } from '../../kinds/common/mcp/known.ts';
import { openLink } from '../../kinds/common/mcp/link.ts';
import { linesOf } from '../../kinds/common/mcp/messages.ts';
import { workspaceRoot } from '../../system/disk/workspace-root.ts';
import { messageOf } from '../../system/errors.ts';
import type { BrowserWatch } from './browser.ts';
import { CallGuard } from './call-guard.ts';
import { Relay } from './relay.ts';
import type { CallGuardOptions } from './session.ts';

/** How long calls that are under way may go on once the client has left. */
const LAST_CALLS_MILLISECONDS = 30_000;

export interface ProxyOptions extends CallGuardOptions {
  hop: McpHop;
  input: Readable;
  output: Writable;
  /** Ends the server without waiting for its calls. */
  signal: AbortSignal;
}

/** Stands between a client and a server until one of them ends. Resolves to the server's exit status. */
export async function proxy(options: ProxyOptions): Promise<number> {
  const { hop, caller, server, input, output, signal, warn } = options;
  const browser = await watchIfBrowser(options).catch(
    (error) => void warn(`unregret cannot watch the browser of ${server}: ${messageOf(error)}`),
  );
  const relay = new Relay({
    callGuard: new CallGuard(options, browser),
    toClient: (line) => output.write(`${line}\n`),
    toServer: (line) => link.send(line),
    identified: (product) => published?.identify(product),
    stray: warn,
  });
  const link = await openLink(browser?.hop ?? hop, {
    env: browser?.env ?? caller.env,
    hear: (line) => relay.fromServer(line),
    stderr: 'inherit',
  });
  const listing = {
    name: server,
    workspace: workspaceRoot(caller.cwd),
    ...describeWrapped(server, hop, caller),
    watched: browser && true,
  };
  const published = await publish(caller.env, listing, relay.own).catch(
    (error) => void warn(`unregret cannot read through ${server}: ${messageOf(error)}`),
  );

  async function serve(): Promise<void> {
    for await (const line of linesOf(input)) relay.fromClient(line);
    await Promise.race([relay.idle(), sleep(LAST_CALLS_MILLISECONDS, undefined, { ref: false })]);
  }
  signal.addEventListener('abort', link.close);
  void serve()
    .catch((error) => warn(`unregret: ${messageOf(error)}`))
    .finally(link.close);
  try {
    return await link.ended;
  } finally {
    await relay.end();
    await browser?.close();
    published?.withdraw();
  }
}

/** Decides from the command line: the watch must be set up before the server starts and identifies itself. */
async function watchIfBrowser(options: ProxyOptions): Promise<BrowserWatch | undefined> {
  const { hop, server: name } = options;
  const { server } = hop;
  if ('url' in server || startsElsewhere(server.argv) || serverRule(name, undefined, server.argv) !== playwright)
    return undefined;
  return (await import('./browser.ts')).watchBrowser(hop, server, options);
}
