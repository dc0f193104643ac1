import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { SettingsError } from '../settings.ts';
import { errorCode } from '../storage/store-error.ts';

const GRACE_MILLISECONDS = 5000;

export async function listen(
  fetch: (request: Request, peer: { address?: string }) => Response | Promise<Response>,
  host: string,
  port: number,
  ownsProcess = false,
): Promise<{ url: string; stop(): Promise<void> }> {
  // The adapter's global Request and Response are far cheaper than Node's. A process that is a client too keeps Node's.
  const server = createServer(
    getRequestListener((request, { incoming }) => fetch(request, { address: incoming.socket.remoteAddress }), {
      overrideGlobalObjects: ownsProcess,
    }),
  );
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const reason = errorCode(cause) === 'EADDRINUSE' ? 'another program has it' : errorCode(cause);
    throw new SettingsError(`Cannot listen on port ${port} of ${host}: ${reason}. Choose another.`, { cause });
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async stop() {
      const timer = setTimeout(() => server.closeAllConnections(), GRACE_MILLISECONDS);
      // `close` ends only the connections that are idle at that moment.
      const ticker = setInterval(() => server.closeIdleConnections(), 20);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(timer);
      clearInterval(ticker);
    },
  };
}
