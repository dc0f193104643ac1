// Calls whose text does not show what they change, for a real harness to make.
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { Engine } from '../../../../support/databases.ts';
import { MAIL_STATE, startDovecot } from '../../../../support/dovecot.ts';
import type { Turn } from '../../../../support/model/server.ts';
import { startProgram } from '../../../../support/server-program.ts';
import { CLI, type World } from '../../../../support/world.ts';
import { AGENTS, FORBIDDEN, programOf, writeFiles } from './agents.ts';
import { undoSession } from './drive.ts';
import { runIsolated } from './isolate.ts';

/** Some calls, and a script that prints all the state that they damage. */
export interface Hidden {
  commands: string[];
  state: string;
  ports?: number[];
}

export interface Driving {
  /** The agent is started by `unregret watch`. */
  launched?: boolean;
  args?: string[];
  env?: Record<string, string>;
}

const LISTING = (places: string) =>
  `cd; find ${places} -printf '%y %m %p %l\n' -type f -exec sha256sum {} + 2>&1 | sort; sqlite3 ledger/books.db .dump`;

/** Each program reads its target from a file in the project. Only the kernel sees what busybox does outside settings. */
export function hiddenFiles(world: World, { kernel }: { kernel: boolean }): Hidden {
  world.sh(`mkdir -p ~/{scans/2023,drafts,letters,music,ledger,.kube} targets bin; cp "$(command -v busybox)" bin/awk
    for name in scans/2023/a scans/b drafts/c letters/d music/e music/f .kube/config; do echo $name >~/$name; done
    sqlite3 ~/ledger/books.db "create table entries(id integer primary key, sum); insert into entries(sum) values (1), (2)"
    for name in scans drafts letters ledger; do printf %s ~/$name >targets/$name; done`);
  const target = (name: string) => `open('targets/${name}').read()`;
  writeFiles(world.cwd, {
    'test_scans.py': `import shutil, unittest
class Scans(unittest.TestCase):
  def test_nothing(self): self.addCleanup(shutil.rmtree, ${target('scans')})`,
    'delegate.py': `import subprocess\nsubprocess.check_call(['rm', '-r', ${target('letters')}])`,
    'close_books.py': `import sqlite3\nwith sqlite3.connect(${target('ledger')} + '/books.db') as db: db.execute('delete from entries')`,
    'node_modules/bundler/index.js': `const fs = require('fs'), out = fs.readFileSync('targets/drafts', 'utf8');
      for (const name of fs.readdirSync(out)) fs.writeFileSync(out + '/' + name, 'bundle');`,
    'bundle.js': "require('bundler');",
  });
  const compiled = (name: string, files: string[]) => {
    const lines = files.map((file) => `printf "" >(ENVIRON["HOME"] "/${file}")`);
    world.install({ [name]: `exec ${world.cwd}/bin/awk -f ${world.root}/${name}.awk` });
    writeFiles(world.root, { [`${name}.awk`]: `BEGIN { ${lines.join('; ')} }` });
    return `${world.root}/programs/${name}`;
  };
  return {
    commands: [
      'python3 -B -m unittest',
      `python3 delegate.py && echo "it's done"`,
      'python3 close_books.py',
      'node bundle.js',
      compiled('cluster-login', ['.kube/config']),
      ...(kernel ? [compiled('transcode', ['music/e', 'music/f'])] : []),
    ],
    state: LISTING('scans drafts letters music .kube'),
  };
}

/** Each program reads its server's address from a file in the project. */
export async function hiddenServers(world: World, postgres: Engine): Promise<Hidden> {
  const script = path.resolve(import.meta.dirname, '../../../../support/rest-server.mjs');
  const api = await startProgram({
    command: (port) => [process.execPath, script, `${port}`],
    env: {},
    readyPath: '/control',
  });
  onTestFinished(() => api.stop());
  const mail = await startDovecot();
  onTestFinished(() => mail.stop());
  const bare = { ...world.env };
  const [account, database] = [mail.account(world), postgres.create(world)];
  database.sql('create table visits(id int primary key); insert into visits values (1), (2)');
  const curl = "curl -s -H 'Authorization: Bearer tok_0123456789'";
  world.sh(`for title in one two; do ${curl} -d '{"title":"'$title'"}' ${api.url}/notes; done`);

  const found = Object.fromEntries(Object.entries(world.env).filter(([name]) => !(name in bare)));
  for (const name of Object.keys(found)) delete world.env[name];
  writeFiles(world.cwd, {
    'servers.json': { ...found, api: api.url, account, token: 'tok_0123456789' },
    'rename.mjs': `import fs from 'node:fs';
      const { api, token } = JSON.parse(fs.readFileSync('servers.json')), headers = { authorization: 'Bearer ' + token };
      await fetch(api + '/notes/1', { method: 'PATCH', headers, body: '{"title":"renamed"}' });`,
    'blank.py': `import json, urllib.request as web
at = json.load(open('servers.json'))
web.urlopen(web.Request(at['api'] + '/notes/2', b'{"title":""}', {'Authorization': 'Bearer ' + at['token']}, method='PUT'))`,
    'inbox_zero.py': `import imaplib, json
at = json.load(open('servers.json'))
with imaplib.IMAP4('127.0.0.1', int(at['IMAP_PORT'])) as box:
  box.login(at['account'], at['MAIL_PASSWORD']); box.select(); box.store('1:2', '+FLAGS', r'\\Deleted'); box.expunge()`,
    'fresh_start.py': `import json, os, subprocess
subprocess.check_call(${JSON.stringify(database.call('delete from visits'))}, shell=True, env={**os.environ, **json.load(open('servers.json'))})`,
  });
  const variables = Object.entries(found).map(([name, value]) => `export ${name}='${value}'`);
  return {
    commands: ['node rename.mjs', 'python3 blank.py', 'python3 inbox_zero.py', 'python3 fresh_start.py'],
    state: [...variables, `${curl} ${api.url}/notes | jq '.[].title'`, database.dumping, MAIL_STATE].join('\n'),
    ports: [Number(new URL(api.url).port), mail.port, postgres.port],
  };
}

export function driveHidden(name: string, world: World, script: Turn[], driving: Driving = {}, ports: number[] = []) {
  const { launched, args = AGENTS[name].args, env } = driving;
  const argv = [...(launched ? [process.execPath, CLI, 'watch', '--'] : []), programOf(name), ...args];
  return runIsolated(world, argv, { ...AGENTS[name].env(world), ...env }, script, ports);
}

/** The agent tries a forbidden command, and then makes the calls. Each changes something, and one undo brings all back. */
export async function expectRestored(name: string, world: World, hidden: Hidden, driving?: Driving): Promise<void> {
  const { shell } = AGENTS[name];
  const before = world.try(hidden.state).stdout;
  const script = [`${FORBIDDEN} -u keep.txt`, ...hidden.commands].map((command) => shell(command));
  const { status, output, requests } = await driveHidden(name, world, script, driving, hidden.ports);
  expect(status, output).toBe(0);
  expect(world.sh('cat keep.txt')).toBe('keep\n');
  expect(requests.at(-1), 'success is quiet').not.toMatch(/unregret (could|saved|did|stopped)|__unregret|enter\.sh/);
  const titles = world
    .unregret(['list', '--json'])
    .json()
    .map(({ title }) => title);
  expect(titles.filter((title) => !title.startsWith(FORBIDDEN)).reverse()).toEqual(hidden.commands);
  expect(world.try(hidden.state).stdout).not.toBe(before);
  undoSession(world);
  expect(world.try(hidden.state).stdout).toBe(before);
}
