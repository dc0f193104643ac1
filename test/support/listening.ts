import { once } from 'node:events';
import http from 'node:http';
import { onTestFinished } from 'vitest';

/** An HTTP server on loopback that ends with the current test. */
export async function listening(handler: http.RequestListener) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}
