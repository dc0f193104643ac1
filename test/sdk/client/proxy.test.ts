import http from 'node:http';
import type net from 'node:net';
import { describe, expect, it } from 'vitest';
import { fetchFor } from '../../../sdk/system/service/proxy.ts';
import { listening } from '../../support/listening.ts';
import { restartableService } from '../../support/restartable.ts';
import { world } from '../../support/world.ts';

const PUBLIC = 'http://service.invalid';

/** A forward proxy that finds every name on loopback, at the port that `routes` has for it. */
async function proxy() {
  const seen: string[] = [];
  const routes = new Map<string, string>();
  const { server, url } = await listening((request, response) => {
    const { method, headers } = request;
    const { host, port: named, pathname, search } = new URL(request.url);
    const port = routes.get(host) ?? named;
    seen.push(`${method} ${request.url}`);
    const onward = http.request({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', ({ url, headers }, socket: net.Socket) => {
    seen.push(`CONNECT ${url} ${headers['proxy-authorization']}`);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  return { url, seen, routes };
}

describe('a proxy', () => {
  it("carries the API and the packs, by each caller's own environment", async () => {
    const [service, { url, seen, routes }] = [await restartableService({ UNREGRET_PUBLIC_URL: PUBLIC }), await proxy()];
    routes.set('service.invalid', new URL(service.settings.url).port);
    const here = world({ ...service.settings, url: PUBLIC });
    here.env.HTTP_PROXY = url;
    here.sh('echo kept >a');
    await here.call('rm a');
    await here.forgetLocalCopies();
    await here.guard.undo();
    expect(here.sh('cat a')).toBe('kept\n');
    expect(service.packs()).not.toEqual([]);
    expect(seen).toContainEqual(expect.stringMatching(/^POST http:\/\/service\.invalid\/v1\/backups/));
    expect(seen).toContainEqual(expect.stringMatching(/^PUT http:\/\/service\.invalid/));
  });

  it.each(['HTTPS_PROXY', 'https_proxy'])('in %s is asked for a tunnel, with its password', async (name) => {
    const { url, seen } = await proxy();
    await expect(fetchFor({ [name]: url.replace('http://', 'me:word@') })('https://service.invalid')).rejects.toThrow();
    expect(seen).toEqual([`CONNECT service.invalid:443 Basic ${btoa('me:word')}`]);
  });

  it('is passed by for loopback, and for what NO_PROXY names', async () => {
    const [{ url, seen }, site] = [await proxy(), await listening((_, response) => response.end('direct'))];
    expect(await (await fetchFor({ HTTP_PROXY: url })(site.url)).text()).toBe('direct');
    // The same server, by an address that is not spelled as loopback.
    const mapped = site.url.replace('127.0.0.1', '[::ffff:7f00:1]');
    await fetchFor({ HTTP_PROXY: url, no_proxy: 'example.com,[::ffff:7f00:1]' })(mapped).catch(() => {});
    expect(seen).toEqual([]);
    await fetchFor({ HTTP_PROXY: url, no_proxy: 'example.com' })(mapped);
    expect(seen).toHaveLength(1);
  });
});
