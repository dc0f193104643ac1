import path from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import type { Scratch } from './scratch.ts';
import { startProgram } from './server-program.ts';

export const TOKEN = 'tok_0123456789';

/** rest-server.mjs, for all the tests of a file. */
export function restServer() {
  let server: Awaited<ReturnType<typeof startProgram>>;
  beforeAll(async () => {
    const script = path.join(import.meta.dirname, 'rest-server.mjs');
    const command = (port: number) => [process.execPath, script, `${port}`];
    server = await startProgram({ command, env: {}, readyPath: '/control' });
  });
  afterAll(() => server?.stop());

  const send = async (method: string, route: string, body?: object) => {
    const headers = { connection: 'close', authorization: `Bearer ${TOKEN}` };
    return (await fetch(server.url + route, { method, headers, body: body && JSON.stringify(body) })).json();
  };
  return {
    send,
    /** Starts again with this many pages, and names the server in `API`. */
    async fill(here: Scratch, pages = 3, quirks = {}) {
      await send('PUT', '/control', quirks);
      for (let n = 1; n <= pages; n++) await send('POST', '/pages', { title: `page ${n}`, body: 'a \\ é' });
      here.env.API = server.url;
    },
    /** The pages, without what the server sets. */
    state: async () =>
      (await send('GET', '/pages?size=99999'))
        .map(({ id, created_at, updated_at, ...page }) => JSON.stringify(page))
        .sort(),
  };
}
