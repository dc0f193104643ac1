import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { oidcProvider } from '../../../support/oidc.ts';
import { runHere, servedService } from '../../../support/served.ts';
import { all } from '../../../support/service.ts';
import { world } from '../../../support/world.ts';

const CLAIMS = { repository: 'acme/app' };

async function pipeline() {
  const [service, provider] = [await servedService(), await oidcProvider()];
  const { url, admin } = service;
  const who = { claims: { repository: 'acme/*' }, member: 'ci/{repository}', role: 'writer' };
  await admin.trust.set({
    revision: 0,
    rules: [{ signIn: 'job', issuer: provider.issuer, audience: url, ...who }],
    blocked: [],
  });
  const runner = world(null);
  Object.assign(runner.env, { CI: 'true', UNREGRET_URL: url });
  runner.sh('echo built > out.txt');
  return { ...service, ...provider, runner };
}

/** Speaks the protocol by which a GitHub Actions job asks for its token. The token is the real provider's. */
async function actionsEndpoint(jobToken) {
  const server = createServer(async ({ url, headers }, response) => {
    const query = new URL(url, 'http://127.0.0.1').searchParams;
    if (headers.authorization !== 'Bearer of-the-job' || !query.has('api-version'))
      return response.writeHead(401).end();
    response.end(JSON.stringify({ value: await jobToken(query.get('audience'), CLAIMS) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/token?api-version=2.0`;
  return { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'of-the-job' };
}

test.each([
  ['a variable', async ({ jobToken, url }) => ({ UNREGRET_OIDC_TOKEN: await jobToken(url, CLAIMS) })],
  [
    'a file',
    async ({ jobToken, url, runner, org }) => {
      const file = path.join(runner.root, 'token');
      fs.writeFileSync(file, `\uFEFF${await jobToken(url, CLAIMS)}\r\n`);
      return { UNREGRET_OIDC_TOKEN_FILE: file, UNREGRET_ORG: org.toUpperCase() };
    },
  ],
  ['GitHub Actions', ({ jobToken }) => actionsEndpoint(jobToken)],
])('a job needs only its environment, with a token from %s', async (_, environment) => {
  const context = await pipeline();
  const { runner, admin } = context;
  Object.assign(runner.env, await environment(context));
  const { id, action } = await runner.call('rm out.txt');
  expect(action).toBe('pass');
  expect(await admin.backups.get(id)).toMatchObject({ member: 'ci/acme/app', coverage: 'full' });

  await runner.newGuard().flush();
  expect(await all(admin.tokens.list({ member: 'ci/acme/app' }))).toMatchObject([{ role: 'writer', signIn: 'job' }]);
});

test("`login --job` leaves a token for later steps, which do not have the job's own", async () => {
  const { runner, jobToken, url, admin } = await pipeline();
  const login = await runHere(runner, ['login', '--job'], {
    env: { UNREGRET_OIDC_TOKEN: await jobToken(url, CLAIMS) },
  });
  expect(login.stdout).toMatch(/as ci\/acme\/app \(writer\), until/);
  const { id } = await runner.call('rm out.txt');
  expect(await admin.backups.get(id)).toMatchObject({ member: 'ci/acme/app' });
});

test('a job that no rule trusts is stopped before it destroys anything, and told why', async () => {
  const { runner, jobToken, url } = await pipeline();
  runner.env.UNREGRET_OIDC_TOKEN = await jobToken(url, { repository: 'other/app' });
  expect(await runner.call('rm out.txt')).toMatchObject({
    action: 'ask',
    message: expect.stringMatching(/no trust rule/),
  });
});
