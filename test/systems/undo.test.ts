import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { CLI, machine, WINDOWS } from './machine.ts';

describe('undo', () => {
  it('keeps later work, merges a file with CRLF, and is taken back by redo', async () => {
    const lines = (...all: string[]) => `${all.join('\r\nsame\r\nsame\r\n')}\r\n`;
    const made = machine().write({ 'a.txt': lines('one', 'two') });
    await made.call('sed -i s/one/ONE/ a.txt; touch b.txt', () =>
      made.write({ 'a.txt': lines('ONE', 'two'), 'b.txt': '' }),
    );
    made.write({ 'a.txt': lines('ONE', 'mine'), 'mine.txt': 'mine' });
    expect(await made.unregret(['undo', '--yes'])).toMatchObject({ status: 0 });
    expect([made.read('a.txt'), fs.readdirSync(made.cwd).sort()]).toEqual([
      lines('one', 'mine'),
      ['a.txt', 'mine.txt'],
    ]);
    expect(await made.unregret(['redo', '--yes'])).toMatchObject({ status: 0 });
    expect(made.read('a.txt')).toBe(lines('ONE', 'mine'));
  });

  it('rewinds an opaque call and a move, from the store alone', async () => {
    const made = machine().write({ 'src/a': 'a', 'src/b': 'b' });
    const before = made.tree();
    const guard = await made.guard();
    await guard.prompted('Refactor');
    await made.call('./build', () => made.write({ 'src/a': 'built', 'out/x': 'x' }));
    await made.call('mv src lib', () => fs.renameSync(made.at('src'), made.at('lib')));
    await guard.flush();
    await guard.close();
    for (const name of ['spool', 'cache']) made.remove(`${made.own}/${name}`);
    const { items } = await made.json('rewind', '--yes');
    expect(items.filter(({ status }: { status: string }) => status !== 'exact')).toEqual([]);
    expect(made.tree()).toEqual(before);
  });

  it("restores one file by the system's own spelling of its path", async () => {
    const made = machine().write({ 'docs/a.md': 'a', 'docs/b.md': 'b' });
    await made.call('rm -r docs', () => made.remove('docs'));
    expect(await made.unregret(['restore', made.at('docs/a.md'), '--yes'])).toMatchObject({ status: 0 });
    expect(fs.readdirSync(made.at('docs'))).toEqual(['a.md']);
  });

  it.each([
    [
      'Node',
      process.execPath,
      '-e',
      "const fs = require('fs'); const at = fs.readFileSync(0, 'utf8'); fs.writeFileSync(at + '/a', ''); fs.rmSync(at + '/sub', { recursive: true }); fs.renameSync(at + '/c', at + '/d')",
    ],
    [
      'Python',
      WINDOWS ? 'python' : 'python3',
      '-c',
      "import os, shutil; at = input(); open(at + '/a', 'w'); shutil.rmtree(at + '/sub'); os.rename(at + '/c', at + '/d')",
    ],
  ])('takes back what %s did outside the project, where only its probe could see it', async (_, ...argv) => {
    const made = machine().write({ '../data/a': 'a', '../data/sub/b': 'b', '../data/c': 'c' });
    fs.writeFileSync(`${made.own}/config.json`, '{ "local": true, "watch": "probes" }');
    const before = made.tree('../data');
    expect(await made.unregret(['run', '--', ...argv], made.at('../data'))).toMatchObject({ status: 0 });
    expect(fs.readdirSync(made.at('../data')).sort()).toEqual(['a', 'd']);
    expect(await made.json('undo', '--yes')).toMatchObject({ ok: true });
    expect(made.tree('../data')).toEqual(before);
  });

  it.runIf(WINDOWS)('runs a batch file from the PATH with its words whole, and none from the project', async () => {
    const made = machine().write({
      '../bin/tool.cmd': '@node -p "process.argv.slice(1).join()" %*\r\n',
      'tool.cmd': '@echo planted\r\n',
    });
    made.env.Path += `;${made.at('../bin')}`;
    const { stdout } = await (await made.guard()).run(['tool', 'a b', 'c&d']);
    expect(stdout.trim()).toBe('a b,c&d');
  });

  it('serves the console, and undoes from it', async () => {
    const made = machine().write({ a: 'a' });
    const { id } = await made.call('rm a', () => made.remove('a'));
    const served = spawn(process.execPath, [CLI, 'console', '--json'], { cwd: made.cwd, env: made.env });
    try {
      const [line] = await once(createInterface(served.stdout), 'line');
      const { url, link } = JSON.parse(line);
      expect(await ask(url)).toContain('<title>');
      const { token } = JSON.parse(await ask(`${url}/v1/visits`, { ticket: link.split('=')[1] }));
      const { digest } = JSON.parse(await ask(`${url}/v1/machine/backups/${id}/preview`, {}, token));
      await ask(`${url}/v1/machine/backups/${id}/undo`, { digest }, token);
      expect(made.read('a')).toBe('a');
    } finally {
      served.kill();
      await once(served, 'exit');
    }
  });
});

async function ask(url: string, body?: object, token?: string): Promise<string> {
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const request = http.request(url, { method: body ? 'POST' : 'GET', headers, agent: false });
  const [response] = await once(request.end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  expect(response.statusCode, answer).toBeLessThan(300);
  return answer;
}
