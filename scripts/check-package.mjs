// Installs the package outside the checkout, from `npm pack` and from a git URL, and uses it as a stranger would.
// The git URL installs what is committed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const MOST_INSTALLED_BYTES = 60e6;
const MOST_CLIENT_BYTES = 20e3;
const MOST_LIGHT_BYTES = 60e3;

const CONSUMER = `
  import { createGuard, defineDriver, type Protection } from 'unregret';
  import { Client } from 'unregret/client';

  const guard = createGuard({ env: { HOME: '/nowhere' } });
  const protection: Protection = await guard.before({ tool: 'shell', input: { command: 'ls' } });
  const client = new Client({ url: 'http://127.0.0.1:1', token: 'token' });
  // @ts-expect-error: with types that resolved to \`any\`, neither line would be an error
  const wrong = () => client.tokens.create({ role: 'king', member: 'dev' });
  // @ts-expect-error
  const coverage: number = protection.coverage;
  console.log(protection.verdict, typeof defineDriver, typeof wrong, coverage);`;

const LIGHT_CONSUMER = `
  import { createGuard, localShell, type Protection } from 'unregret-sdk';

  const fetch = () => Promise.reject(new Error('down'));
  const guard = createGuard({ url: 'http://service.invalid', token: 'token', fetch, retries: 0, exec: localShell() });
  const protection: Protection = await guard.before({ tool: 'shell', input: { command: 'ls' } });
  // @ts-expect-error
  const coverage: number = protection.coverage;
  console.log(protection.action, coverage);`;

const project = fileURLToPath(new URL('..', import.meta.url));
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'unregret-package-'));
// What `npm run` tells its scripts would point the installs below back at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package_|lifecycle_)/.test(name)),
);
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

function check(name, source) {
  const folder = path.join(scratch, name);
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'package.json'), '{"type":"module"}');
  run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', source);

  const installed = fs
    .readdirSync(path.join(folder, 'node_modules'), { recursive: true })
    .reduce((sum, file) => sum + fs.lstatSync(path.join(folder, 'node_modules', file)).size, 0);
  const client = fs.statSync(path.join(folder, 'node_modules/unregret/dist/client.js')).size;
  assert.ok(installed < MOST_INSTALLED_BYTES, `the installed package has ${installed} bytes`);
  assert.ok(client < MOST_CLIENT_BYTES, `unregret/client has ${client} bytes`);

  assert.equal(JSON.parse(run(folder, 'node_modules/.bin/unregret', 'demo', '--json')).ok, true);

  fs.writeFileSync(path.join(folder, 'consumer.ts'), CONSUMER);
  const tsc = path.join(project, 'node_modules/typescript/bin/tsc');
  run(folder, process.execPath, tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', 'consumer.ts');
  assert.equal(run(folder, process.execPath, 'consumer.js'), 'read-only function function full\n');
  console.log(
    `From ${name}: the demo and both imports work. ${(installed / 1e6).toFixed(1)} MB installed; the client has ${client} bytes.`,
  );
}

function checkLight(source) {
  const folder = path.join(scratch, 'light');
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'package.json'), '{"type":"module"}');
  run(folder, 'npm', 'install', '--offline', '--no-audit', '--no-fund', '--loglevel=error', source);
  assert.deepEqual(fs.readdirSync(path.join(folder, 'node_modules')).sort(), ['.package-lock.json', 'unregret-sdk']);
  fs.writeFileSync(path.join(folder, 'consumer.ts'), LIGHT_CONSUMER);
  const tsc = path.join(project, 'node_modules/typescript/bin/tsc');
  run(folder, process.execPath, tsc, '--strict', '--module', 'nodenext', '--target', 'es2022', 'consumer.ts');
  assert.equal(run(folder, process.execPath, 'consumer.js'), 'ask none\n');
  const { size } = fs.statSync(path.join(folder, 'node_modules/unregret-sdk/dist/index.js'));
  assert.ok(size < MOST_LIGHT_BYTES, `unregret-sdk has ${size} bytes`);
  console.log(`unregret-sdk installs alone, with its types. It has ${size} bytes.`);
}

try {
  const [light] = JSON.parse(run(project, 'npm', 'pack', '--json', '--pack-destination', scratch, './sdk/client'));
  checkLight(path.join(scratch, light.filename));
  run(project, 'npm', 'run', 'build');
  const [{ filename }] = JSON.parse(
    run(project, 'npm', 'pack', '--json', '--ignore-scripts', '--pack-destination', scratch),
  );
  check('npm-pack', path.join(scratch, filename));
  check('git-url', `git+${pathToFileURL(project)}`);
} catch (error) {
  console.error(error.stdout || '', error.message);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
