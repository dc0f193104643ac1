import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { nodeWorld, program, succeed } from '../../../support/node-probe.ts';
import { restServer, TOKEN } from '../../../support/rest.ts';
import { freePort } from '../../../support/server-program.ts';
import { hasKernelWatch } from '../../../support/watched.ts';

const rest = restServer();
const START = `import http from 'node:http'; import { once } from 'node:events';
  const { API } = process.env, headers = { authorization: 'Bearer ${TOKEN}', 'x-site': 'plain words' };
  const send = (method, path, body, more) => fetch(API + path, { method, headers, body, ...more }).then((reply) => reply.text());`;
const shown = (here) => {
  const id = here
    .unregret(['list', '--all', '--json'])
    .json()
    .map((backup) => backup.id)
    .sort()
    .at(-1);
  return here.unregret(['show', id, '--json']).json();
};
const gapsOf = (here) => shown(here).gaps.filter(({ message }) => /127\.0\.0\.1/.test(message));

describe.each(['probes', ...(hasKernelWatch ? ['kernel'] : [])])(
  "a Node program's requests, with watch: %s",
  (watch) => {
    it('are undone whichever client sends them, also several to one resource', async () => {
      const here = nodeWorld(undefined, { watch });
      await rest.fill(here, 5);
      const before = await rest.state();
      const source = `${START} import { request } from 'undici';
      await send('PUT', '/pages/1', '{"title":"x"}');
      await send('PATCH', '/pages/1', '{"more":1}');
      await send('PATCH', '/pages/2', '{"title":"y"}');
      await send('DELETE', '/pages/2');
      await (await request(API + '/pages/3?api_key=${TOKEN}', { method: 'DELETE' })).body.dump();
      const streamed = http.request(API + '/pages/4', { method: 'PUT', auth: 'dev:pass-word-1' });
      streamed.write('{"title":'); setTimeout(() => streamed.end('"z"}'), 30);
      (await once(streamed, 'response'))[0].resume();`;
      await succeed(here, program(here, 'edit.mjs', source));
      expect((await rest.state()).filter((page) => before.includes(page))).toHaveLength(1);

      // The credentials are only in the program, and another shell has none of them.
      await here.forgetLocalCopies();
      const [{ id }] = here.unregret(['list', '--json']).json();
      const outputs = [['list'], ['show', id], ['show', id, '--json'], ['diff', id], ['undo', '--yes']].map((args) =>
        here.unregret(args),
      );
      expect(JSON.stringify(outputs)).not.toMatch(/tok_0123|words|pass-word-1|ZGV2OnBhc3M/);
      expect(await rest.state()).toEqual(before);
    });

    it('that only read leave no gap and cause no request, and unknown writes leave one gap', async () => {
      const here = nodeWorld(undefined, { watch });
      await rest.fill(here, 0);
      await succeed(
        here,
        program(here, 'read.mjs', `${START} await send('GET', '/pages'); await send('GET', '/pages/1');`),
      );
      expect(gapsOf(here)).toEqual([]);
      await here.restart();
      await succeed(
        here,
        program(here, 'add.mjs', `${START} for (const name of 'abc') await send('POST', '/' + name, '{}');`),
      );
      expect(gapsOf(here)).toMatchObject([
        { blocking: false, message: expect.stringContaining(new URL(here.env.API).host) },
      ]);
      expect((await rest.send('GET', '/control')).map(({ method }) => method).join()).toBe('GET,GET,POST,POST,POST');
    });

    it('to a server that the call started reach it alone', async () => {
      const here = nodeWorld(undefined, { watch });
      here.env.API = `http://localhost:${await freePort()}`;
      const server = `require('http').createServer((q, r) => { console.log(q.method); r.end(); }).listen(new URL(process.env.API).port, () => process.send(1))`;
      fs.writeFileSync(`${here.cwd}/server.js`, server);
      const source = `${START} import { fork } from 'node:child_process';
      const child = fork('server.js'); await once(child, 'message');
      await send('DELETE', '/pages/1'); await send('POST', '/pages', '{}'); child.kill();`;
      const { stdout } = await succeed(here, program(here, 'test.mjs', source));
      expect(stdout).toBe('DELETE\nPOST\n');
      expect(JSON.stringify(shown(here).gaps)).not.toMatch(/localhost|127\.0/);
    });
  },
);

describe("a Node program's requests", () => {
  it('that make a resource and delete it with the others bring back only the others', async () => {
    const here = nodeWorld();
    await rest.fill(here, 2, { dates: true });
    const before = await rest.state();
    const source = `${START} await send('POST', '/pages', '{"title":"trial"}');
      for (const id of [1, 2, 3]) await send('DELETE', '/pages/' + id);`;
    await succeed(here, program(here, 'check.mjs', source));
    here.unregret(['undo', '--yes']);
    expect(await rest.state()).toEqual(before);
  });

  it('keep no credential that a variable or a dotenv file holds', async () => {
    const here = nodeWorld();
    await rest.fill(here);
    const before = await rest.state();
    here.env.API_TOKEN = TOKEN;
    fs.writeFileSync(`${here.cwd}/.env`, 'SITE_PASSWORD=pass-word-1\n');
    const source = `${START} await send('DELETE', '/pages/1');
      await send('DELETE', '/pages/2', undefined, { headers: { authorization: 'Basic ' + btoa('dev:pass-word-1') } });`;
    await succeed(here, program(here, 'edit.mjs', source));
    fs.renameSync(`${here.cwd}/.env`, `${here.root}/env`);
    const { stdout, stderr } = here.unregret(['undo', '--yes'], { env: { API_TOKEN: '' } });
    expect(stdout + stderr).toMatch(/set API_TOKEN/);
    expect(stdout + stderr).toMatch(/set SITE_PASSWORD in/);
    fs.renameSync(`${here.root}/env`, `${here.cwd}/.env`);
    here.unregret(['undo', '--yes']);
    expect(await rest.state()).toEqual(before);
  });

  it('are not refused by a local server that shows nothing, as a mock does', async () => {
    const here = nodeWorld();
    await rest.fill(here, 1, { refuses: ['GET'] });
    await succeed(here, program(here, 'test.mjs', `${START} await send('DELETE', '/pages/1');`));
    expect(gapsOf(here)).toMatchObject([{ blocking: false }]);
  });

  it('are read through TLS, over HTTP/2 too, and saved with the authority that the program trusts', async () => {
    const here = nodeWorld();
    await rest.fill(here);
    const before = await rest.state();
    here.sh(`cd ~; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout site.key -out site.pem \\
      -subj /CN=site -addext subjectAltName=IP:127.0.0.1 2>/dev/null`);
    const [key, cert] = ['key', 'pem'].map((ending) => fs.readFileSync(`${here.home}/site.${ending}`));
    const front = http2.createSecureServer({ key, cert, allowHTTP1: true }, async (request, response) => {
      const { method, url, headers } = request;
      const body = (await text(request)) || undefined;
      const reply = await fetch(here.env.API + url, {
        method,
        body,
        headers: { authorization: headers.authorization },
      });
      response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
    });
    await once(front.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void front.close());
    const source = `${START} import https from 'node:https'; import http2 from 'node:http2'; import fs from 'node:fs';
      const site = 'https://127.0.0.1:${front.address().port}', ca = fs.readFileSync(process.env.HOME + '/site.pem');
      (await once(https.request(site + '/pages/1', { method: 'DELETE', headers, ca, agent: false }).end(), 'response'))[0].resume();
      const session = http2.connect(site, { ca });
      await once(session.request({ ':method': 'DELETE', ':path': '/pages/2', ...headers }).resume(), 'end');
      session.close();`;
    await succeed(here, program(here, 'edit.mjs', source));
    expect(await rest.state()).toHaveLength(1);
    await here.guard.undo();
    expect(await rest.state()).toEqual(before);
  });
});
