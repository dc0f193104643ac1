import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { EXAMPLES } from '../../examples/run.ts';
import { postgresServer } from '../../support/databases.ts';
import { lightWorld } from '../../support/light.ts';
import { scriptedModel } from '../../support/model/server.ts';
import { missing } from '../../support/programs.ts';
import { freePort } from '../../support/server-program.ts';
import { startWrangler } from '../../support/worker.ts';
import type { World } from '../../support/world.ts';

const REPOSITORY = path.dirname(EXAMPLES);
const TOOLS = path.join(REPOSITORY, '.tools/light/node_modules');
const installed =
  fs.existsSync(TOOLS) || missing('Bun, Deno and two agent frameworks', 'bash scripts/services/light.sh');
const postgres = postgresServer();

/** A project of the user's, with the built package and these others. */
function projectIn({ root }: World, ...others: string[]): string {
  const project = path.join(root, 'project');
  fs.cpSync(`${REPOSITORY}/sdk/client`, `${project}/node_modules/unregret-sdk`, { recursive: true });
  for (const name of others) fs.symlinkSync(`${TOOLS}/${name}`, `${project}/node_modules/${name}`);
  fs.writeFileSync(`${project}/package.json`, '{"type":"module"}');
  return project;
}

async function run(here: World, [program, ...args]: string[], env = {}): Promise<string> {
  const quiet = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', NO_COLOR: '1' };
  return (await promisify(execFile)(program, args, { cwd: here.cwd, env: { ...here.env, ...quiet, ...env } })).stdout;
}

/** A folder, a repository and a database under customer custody and patterns, and the calls that harm each. */
async function story() {
  const light = await lightWorld();
  const { here, admin } = light;
  await light.takeCustody();
  await admin.policy.set({ privacy: { neverCapture: { paths: ['*.pem'], tables: ['secrets'] } } });
  const db = postgres.create(here);
  db.sql('create table orders (id int primary key); insert into orders values (1), (2); create table secrets (v text)');
  here.sh(`git init -q; for n in 1 2; do echo $n >a; echo $n >b; git add .; git commit -qm $n; done; echo draft >>a
    mkdir ~/uploads; head -c 20000000 /dev/urandom >~/uploads/video; echo key >id.pem`);
  const state = () =>
    here.sh('git rev-parse HEAD; cat a; cksum ~/uploads/*') + db.sql('select id from orders where id < 3 order by 1');
  const before = state();
  return {
    here,
    calls: ['rm -r ~/uploads', 'git reset -q --hard HEAD~1', db.call('delete from orders')],
    later: `echo later >b; ${db.call('insert into orders values (3)')}`,
    check(items) {
      expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([
        { status: 'conflict', key: `${here.cwd}/b` },
      ]);
      expect([state(), here.sh('cat b'), db.sql('select count(*) from orders')]).toEqual([before, 'later\n', '3']);
    },
  };
}

const AGENT = `import { execSync } from 'node:child_process';
import { createGuard } from 'unregret-sdk';
const { calls, later } = JSON.parse(process.env.STORY);
const guard = createGuard({ session: 's' });
for (const call of calls) await guard.run(call);
execSync(later);
console.log(JSON.stringify((await guard.undo({ session: 's' })).items));`;

test.skipIf(!installed).each([
  ['Node', [process.execPath]],
  ['Bun', [`${TOOLS}/.bin/bun`, '--no-install']],
  ['Deno', [`${TOOLS}/.bin/deno`, 'run', '--allow-all', '--node-modules-dir=manual']],
])('on %s, a folder, a reset and a DELETE are undone, and later work stays', async (_, runtime) => {
  const { here, calls, later, check } = await story();
  const agent = `${projectIn(here)}/agent.mjs`;
  fs.writeFileSync(agent, AGENT);
  check(JSON.parse(await run(here, [...runtime, agent], { STORY: JSON.stringify({ calls, later }) })));
});

test('in workerd, the example does the same through a shell elsewhere', async () => {
  const { here, calls, later, check } = await story();
  const { UNREGRET_URL, UNREGRET_TOKEN, ...env } = here.env;
  const [PORT, SHELL_SECRET] = [String(await freePort()), crypto.randomUUID()];
  const shell = spawn(process.execPath, [`${EXAMPLES}/worker/shell.mjs`], {
    cwd: here.cwd,
    env: { ...env, PORT, SHELL_SECRET },
  });
  onTestFinished(() => void shell.kill());
  const project = projectIn(here);
  for (const name of ['worker.mjs', 'wrangler.toml'])
    fs.copyFileSync(`${EXAMPLES}/worker/${name}`, `${project}/${name}`);
  const settings = {
    UNREGRET_URL,
    UNREGRET_TOKEN,
    UNREGRET_KEY: crypto.randomUUID(),
    SHELL_URL: `http://127.0.0.1:${PORT}`,
    SHELL_SECRET,
  };
  const worker = await startWrangler(settings, { config: `${project}/wrangler.toml`, readyPath: '/' });
  onTestFinished(worker.stop);
  const post = async (route: string, body: object) => {
    const headers = { authorization: `Bearer ${SHELL_SECRET}` };
    const reply = await fetch(worker.url + route, { method: 'POST', headers, body: JSON.stringify(body) });
    expect(reply.status, await reply.clone().text()).toBe(200);
    return reply.json();
  };

  for (const command of calls) expect(await post('/run', { command })).toMatchObject({ status: 0 });
  here.sh(later);
  const items = [];
  for (const _ of calls) items.push(...(await post('/undo', {})).items);
  check(items);
  expect(fs.existsSync(env.UNREGRET_HOME)).toBe(false);
});

test.skipIf(!installed).each([
  ['openai-agents.mjs', { name: 'shell', input: { command: 'rm old.md' } }],
  ['langchain.mjs', { name: 'deleteNote', input: { file: 'old.md' } }],
])("%s: the agent's tool deletes a note, and undo brings it back", async (name, call) => {
  const { here } = await lightWorld();
  here.sh('echo plan >old.md');
  const agent = `${projectIn(here, '@openai', 'openai', '@langchain', 'langchain', 'zod')}/${name}`;
  fs.copyFileSync(`${EXAMPLES}/${name}`, agent);
  const { url } = await scriptedModel([call]);
  const printed = await run(here, [process.execPath, agent], { MODEL_URL: `${url}/v1`, MODEL: 'm', MODEL_KEY: 'none' });
  expect([printed, here.sh('cat old.md')]).toEqual([`exact restore ${here.cwd}/old.md\n`, 'plan\n']);
});
