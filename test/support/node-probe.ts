import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { type World, world } from './world.ts';

const ROOT = path.resolve(import.meta.dirname, '../..');
/** What scripts/services/watch.sh installs. */
export const NODE_LIBRARIES = `${ROOT}/.tools/watch-node/node_modules`;

/** A machine on which only the probes watch, unless the settings say otherwise. `node` is the given program. */
export function nodeWorld(node = process.execPath, settings = {}): World {
  const here = world({ local: true, watch: 'probes', ...settings });
  fs.mkdirSync(`${here.root}/bin`);
  fs.symlinkSync(node, `${here.root}/bin/node`);
  here.env.PATH = `${here.root}/bin:${here.env.PATH}`;
  return here;
}

/** Writes a program where no rule reads it, and gives the command that runs it. `modules` is its node_modules. */
export function program(here: World, name: string, source: string, modules = `${ROOT}/node_modules`): string {
  const folder = fs.mkdtempSync(`${here.root}/program-`);
  fs.symlinkSync(modules, `${folder}/node_modules`);
  fs.writeFileSync(`${folder}/${name}`, source);
  fs.writeFileSync(`${here.cwd}/start.js`, `import(process.env.PROGRAM);`);
  here.env.PROGRAM = `${folder}/${name}`;
  return 'node start.js';
}

/** Runs a command that must succeed without a word on standard error. */
export async function succeed(here: World, command: string) {
  const result = await here.guard.run(command);
  expect({ status: result.status, stderr: result.stderr }).toEqual({ status: 0, stderr: '' });
  return result;
}

/** Each gets a folder `d` of its own, with the files `a`, `b` and `sub/deep/c`, and the link `link` to `a`. */
const OPERATIONS = `
  unlink(d + '/a')
  rm(d + '/a')
  rm(d + '/sub', { recursive: true })
  rmdir(d + '/empty')
  rename(d + '/a', d + '/b')
  rename(d + '/sub', d + '/moved')
  writeFile(d + '/link', 'through a link')
  writeFile(d + '/new', 'new')
  writeFile(new URL('file://' + d + '/a'), Buffer.from('bytes'))
  writeFile(Buffer.concat([Buffer.from(d + '/'), Buffer.from([0xff])]), 'not UTF-8')
  writeFile(path.relative('.', d) + '/sub/../a', 'relative')
  appendFile(d + '/a', 'more')
  readFile(d + '/a', { flag: 'w+', encoding: 'utf8' })
  truncate(d + '/a', 1)
  copyFile(d + '/a', d + '/b')
  cp(d + '/a', d + '/b')
  cp(d + '/sub', d + '/x/y/copy', { recursive: true })
  cp(d + '/other', d + '/sub', { recursive: true })
  mkdir(d + '/x/y/z', { recursive: true })
  mkdtemp(d + '/temporary-')
  symlink('b', d + '/second')
  chmod(d + '/link', 0o600)
  utimes(d + '/a', 1, 1)`
  .trim()
  .split(/\n */);

const IN_EVERY_FORM = OPERATIONS.flatMap((call) => [
  `fs.${call.replace('(', 'Sync(')}`,
  `promisify(fs.${call.replace('(', ')(')}`,
  `promises.${call}`,
]).concat(
  "unlinkSync(d + '/a')",
  "rm(d + '/sub', { recursive: true })",
  "pipeline(fs.createReadStream(d + '/a'), fs.createWriteStream(d + '/b'))",
  "promises.open(d + '/a', 'r+').then(async (file) => { await file.truncate(); await file.close(); })",
  "promises.open(d + '/a', 'r').then(async (file) => { await file.chmod(0o600); await file.close(); })",
  "fs.writeSync(fs.openSync(d + '/a', 'r+'), 'X')",
  `once(new Worker('require("fs").unlinkSync(' + JSON.stringify(d + '/a') + ')', { eval: true }), 'exit')`,
  `once(new Worker('require("fs").unlinkSync(' + JSON.stringify(d + '/a') + ')', { eval: true, env: {} }), 'exit')`,
  `execFileSync(process.execPath, ['-e', 'fs.unlinkSync(atob("' + btoa(d + '/a') + '"))'], { env: {} })`,
  "execSync('rm -r sub', { cwd: d })",
  "once(spawn('mv', ['a', 'b'], { cwd: d }), 'exit')",
);

/** Programs whose output, errors and exit status would give the probe away. */
const TELLTALES = {
  'the stack of an error': `for (const fail of [() => fs.unlinkSync('none'), () => fs.mkdirSync('a/b'), () => fs.readFileSync('none', 'utf8'),
      () => fs.rmSync('none'), () => new (require('worker_threads').Worker)(1), () => require('crypto').createHmac('none', 'k')])
    try { fail(); } catch (error) { console.log(error); }
    fs.promises.rename('none', 'x').catch(console.log).then(() => require('child_process').spawn('none').on('error', console.log));`,
  'a crash': "Promise.resolve().then(() => fs.unlinkSync('none'));",
  'functions and their properties': `const child = require('child_process'), { Worker } = require('worker_threads');
    for (const f of [fs.rm, fs.open, fs.realpath, fs.promises.rm, child.exec, child.spawn, require('net').connect, fetch])
      console.log(String(f), Reflect.ownKeys(f));
    require('util').promisify(child.exec)('echo a').then(console.log);
    console.log(Worker.name, Worker.prototype.constructor === Worker, Object.keys(require.cache).length, Object.keys(globalThis));`,
  'what keeps the process alive': `fs.writeFileSync('out', ''); fs.unlinkSync('out');
    setTimeout(() => console.log(process.getActiveResourcesInfo()), 20);`,
  'an effect on the way out': `process.on('beforeExit', () => { fs.writeFileSync('out', ''); fs.writeSync(1, 'once'); });
    process.on('exit', () => { fs.unlinkSync('out'); process.exitCode = 7; });`,
  'a signal':
    "fs.writeFileSync('out', ''); fs.unlinkSync('out'); process.kill(process.pid, 'SIGTERM'); setTimeout(() => {}, 9999);",
  "a child's own environment": `const { execFileSync } = require('child_process'), env = { A: 'b=c', NODE_OPTIONS: '--no-warnings' };
    for (const argv of [[process.execPath, '-p', 'process.env'], ['/usr/bin/env']]) console.log(String(execFileSync(argv[0], argv.slice(1), { env })));
    new (require('worker_threads').Worker)('console.log(process.env)', { eval: true, env: {} });`,
  'mocks of the disk and the clock': `let calls = 0; fs.writeFileSync('out', '');
    for (const name of ['lstatSync', 'readSync', 'realpathSync']) fs[name] = () => calls++;
    Date.now = () => 0; Error.prepareStackTrace = () => calls++; Object.freeze(Error);
    fs.unlinkSync('out'); console.log(calls);`,
  'a child with restricted permissions': `const flag = ['--permission', '--experimental-permission'].find((name) => process.allowedNodeEnvironmentFlags.has(name));
    if (flag) console.log(String(require('child_process').execSync('node --no-warnings ' + flag + ' --allow-fs-read=$PWD/own.js -p 6*7')));`,
  'its own server': `const server = require('http').createServer((request, response) => response.end(request.method + ++calls));
    let calls = 0;
    server.listen(0, '127.0.0.1', () => require('http').request({ ...server.address(), host: '127.0.0.1', method: 'DELETE', path: '/a/1', agent: false },
      (response) => response.on('end', () => server.close()).pipe(process.stdout)).end());`,
};

/** What the probe must do in every release of Node. */
export function nodeProbeSuite(node: string): void {
  it('saves what each form of each operation changes, in children and workers too', async () => {
    const here = nodeWorld(node);
    const data = `${here.home}/data`;
    here.sh(`mkdir ${data}; cd ${data}; mkdir -p 0/{empty,sub/deep,other/deep}; cd 0
      echo a >a; echo b >b; echo c >sub/deep/c; echo d >other/deep/c; echo e >other/e; ln -s a link
      for n in $(seq ${IN_EVERY_FORM.length - 1}); do cp -a . ../$n; done`);
    const before = here.tree(data);
    const source = `import fs, { promises, unlinkSync } from 'node:fs'; import { rm } from 'node:fs/promises';
      import { execFileSync, execSync, spawn } from 'node:child_process'; import { once } from 'node:events';
      import path from 'node:path'; import { pipeline } from 'node:stream/promises'; import { promisify } from 'node:util';
      import { Worker } from 'node:worker_threads';
      process.removeAllListeners('warning');
      ${IN_EVERY_FORM.map((call, at) => `await ((d) => ${call})('${data}/${at}');`).join('\n')}`;
    await succeed(here, program(here, 'all.mjs', source));
    const changed = here.tree(data).split('\n');
    const differing = [
      ...changed.filter((line) => !before.includes(line)),
      ...before.split('\n').filter((line) => !changed.includes(line)),
    ];
    expect(new Set(differing.map((line) => / \.\/(\d+)/.exec(line)?.[1])).size).toBe(IN_EVERY_FORM.length);

    await here.guard.undo();
    expect(here.tree(data)).toBe(before);
  });

  it('fails an operation whose state cannot be saved, as that form of it fails', async () => {
    const here = nodeWorld(node, { spoolMegabytes: 1 });
    const file = `${here.home}/films/large`;
    here.sh(`mkdir ~/films; head -c 4000000 /dev/urandom >${file}`);
    const source = `const fs = require('fs'), child = require('child_process'), file = '${file}', folder = '${path.dirname(file)}';
      const attempts = [() => fs.unlinkSync(file), () => fs.promises.writeFile(file, ''), () => require('util').promisify(fs.truncate)(file),
        () => fs.rmSync(folder, { recursive: true }), () => fs.promises.rm(folder, { recursive: true }),
        () => child.execFileSync('rm', [file]), () => child.spawn('rm', [file])];
      (async () => { for (const attempt of attempts) try { await attempt(); } catch (error) { console.log(error.code, /unregret stopped this/.test(error.message)); } })();`;
    const command = program(here, 'refused.cjs', source);
    const { stdout, stderr } = await here.guard.run(command, { onLost() {} });
    expect(stdout + stderr).toMatch(/^((EPERM|EACCES) true\n){7}$/);
    expect(fs.statSync(file).size).toBe(4_000_000);
  });

  it('lets a call start Node with restricted permissions', async () => {
    const here = nodeWorld(node);
    const command = 'node --no-warnings --experimental-permission -p 6*7 2>&1 || node --permission -p 6*7 2>&1';
    expect((await here.guard.run(command)).stdout).toBe(here.try(command).stdout);
  });

  describe('a watched program behaves as an unwatched one', () => {
    it.each(Object.entries(TELLTALES))('%s', async (_, source) => {
      const here = nodeWorld(node);
      fs.writeFileSync(`${here.cwd}/own.js`, "process.mine = 'loaded'");
      fs.writeFileSync(`${here.cwd}/main.js`, `const fs = require('fs'); fs.writeSync(2, process.mine);\n${source}`);
      here.env.NODE_OPTIONS = `--require ${here.cwd}/own.js --pending-deprecation`;
      const command = 'node main.js 2>&1 | cat; echo "${PIPESTATUS[0]}"';
      const { stdout } = await here.guard.run(command);
      expect(stdout).toMatch(/^loaded/);
      expect(stdout).toBe(here.try(command).stdout);
    });
  });
}
