import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { cmd, inBash, type Machine, machine, WINDOWS, WINE } from './machine.ts';

/** Folders on other drives and on shares, in which the tests may make their own. */
const ELSEWHERE = process.env.UNREGRET_TEST_FOLDERS?.split(path.delimiter) ?? [];

async function undone(made: Machine) {
  const report = await (await made.guard()).undo({ yes: true });
  return report.items.filter(({ status }) => status !== 'exact').map(({ status, note }) => `${status}: ${note}`);
}

/** Backs up before the command, removes the folder, and expects an exact undo. */
async function expectBack(made: Machine, command: string, folder: string): Promise<void> {
  const before = made.tree(folder);
  expect(await made.call(command, () => made.remove(folder))).toMatchObject({ verdict: 'known', coverage: 'full' });
  expect(await undone(made)).toEqual([]);
  expect(made.tree(folder)).toEqual(before);
}

describe('files', () => {
  it('restores a tree with its bytes, times, long paths, odd names and read-only files', async () => {
    const long = `data/${`${'long'.repeat(15)}/`.repeat(6)}file`;
    const sparse = Buffer.concat([Buffer.alloc(1 << 20), randomBytes(1 << 20)]);
    const made = machine().write({ [long]: 'deep', 'data/é 日本.txt': 'a\r\n', 'data/empty': '', 'data/big': sparse });
    made.write({ 'data/locked': 'x', 'data/nul': 'a name like any other', 'data/dot.': 'too' });
    fs.chmodSync(made.at('data/locked'), 0o444);
    await expectBack(made, 'rm -rf data', 'data');
  });

  it('puts back a read-only file that was replaced', async () => {
    const made = machine().write({ file: 'old' });
    fs.chmodSync(made.at('file'), 0o444);
    const before = made.tree();
    await made.call('rm -f file; echo new > file; chmod 444 file', () => {
      made.remove('file');
      fs.writeFileSync(made.at('file'), 'new', { mode: 0o444 });
    });
    expect(await undone(made)).toEqual([]);
    expect(made.tree()).toEqual(before);
  });

  it('restores a SQLite database that was removed', async () => {
    const made = machine();
    fs.mkdirSync(made.at('data'));
    const database = new Database(made.at('data/app.db'));
    database.exec("CREATE TABLE t (a); INSERT INTO t VALUES ('row')");
    database.close();
    await expectBack(made, 'rm -r data', 'data');
  });

  it('follows the spelling of a disk that ignores case', async ({ skip }) => {
    const made = machine().write({ 'Notes/Plan.md': 'plan' });
    skip(!fs.existsSync(made.at('NOTES')), 'this disk tells cases apart');
    await expectBack(made, 'rm -r NOTES', 'Notes');
    // Wine takes a change of case for no change.
    if (WINE) return;
    await made.call('mv Notes/Plan.md Notes/plan.md', () =>
      fs.renameSync(made.at('Notes/Plan.md'), made.at('Notes/plan.md')),
    );
    expect(await undone(made)).toEqual([]);
    expect(fs.readdirSync(made.at('Notes'))).toEqual(['Plan.md']);
  });

  it('leaves a file that another program has open to write, until that has ended', async () => {
    const made = machine().write({ file: 'old' });
    await made.call('echo new > file', () => made.write({ file: 'new' }));
    const script = "require('fs').openSync('file', 'r+'); console.log('open'); process.stdin.resume()";
    const holder = spawn(process.execPath, ['-e', script], { cwd: made.cwd });
    await once(holder.stdout, 'data');
    const refused = await undone(made).finally(() => holder.stdin.end());
    await once(holder, 'exit');
    expect([refused, made.read('file')]).toEqual([[expect.stringMatching(/^conflict: .* has it open/)], 'new']);
    expect([await undone(made), made.read('file')]).toEqual([[], 'old']);
  });

  it.skipIf(WINE)('restores a junction, and what was deleted through it', async () => {
    const made = machine().write({ '../photos/a.jpg': 'a', 'work/b': 'b' });
    fs.symlinkSync(made.at('../photos'), made.at('work/photos'), 'junction');
    const before = [made.tree('work'), made.tree('../photos')];
    const command = WINDOWS
      ? `powershell.exe -NoProfile -Command 'Remove-Item -Recurse work'`
      : 'rm -r work/photos/* work';
    await made.call(command, () => ['work/photos/a.jpg', 'work'].map((name) => made.remove(name)));
    expect(await undone(made)).toEqual([]);
    expect([made.tree('work'), made.tree('../photos')]).toEqual(before);
  });
});

describe.runIf(WINDOWS)('files on Windows', () => {
  it('takes every spelling of a path, from each shell', async () => {
    const made = machine().write({ '../data/sub/a.txt': 'a' });
    const data = made.at('../data');
    const commands = [
      `rm -rf '${inBash(data)}'`,
      `rm -rf '${data}'`,
      `rm -rf '${data.replaceAll('\\', '/').toUpperCase()}'`,
      `rm -rf '\\\\?\\${data}'`,
      String.raw`rm -rf '..\data' ~/other`,
      `cd '${data}\\sub' && cd .. && cd .. && rm -rf data`,
      `cmd //c rd //s //q '${data}'`,
      `powershell -NoProfile -Command "rm -Recurse '${data}'"`,
    ];
    for (const command of commands) await expectBack(made, command, '../data');
    await made.call(`rm '${data}\\sub\\'*.txt`, () => made.remove('../data/sub/a.txt'));
    expect([await undone(made), made.read('../data/sub/a.txt')]).toEqual([[], 'a']);
  });

  it('saves what an unknown program is given, and takes no switch for a drive', async () => {
    const made = machine().write({ '../data/a': 'a' });
    const { gaps } = await made.call(`wipe /c /d 'C:\\Windows' '${made.at('../data')}'`, () => made.remove('../data'));
    expect(gaps.map(({ code }) => code)).toEqual(['opaque']);
    await (await made.guard()).undo({ yes: true, force: true });
    expect(made.read('../data/a')).toBe('a');
  });

  it.each(ELSEWHERE)('works in %s', async (folder) => {
    const made = machine(folder).write({ 'data/a': 'a' });
    await expectBack(made, 'rm -rf data', 'data');
    await expectBack(
      made,
      `pwsh.exe -NoProfile -Command "Remove-Item -Recurse '${made.at('data').replaceAll('\\', '\\\\')}'"`,
      'data',
    );
  });

  it('restores the hidden attribute', async () => {
    const made = machine().write({ 'data/secret.txt': 'x', 'data/plain.txt': 'y' });
    cmd(String.raw`attrib +h data\secret.txt`, made.cwd);
    const attributes = () =>
      ['secret', 'plain'].map((name) => /H/.test(cmd(`attrib data\\${name}.txt`, made.cwd).slice(0, 8)));
    expect(attributes()).toEqual([true, false]);
    await expectBack(made, 'rm -rf data', 'data');
    expect(attributes()).toEqual([true, false]);
  });

  it('stops a call whose file is locked against reading, or lies on no drive', async () => {
    const made = machine().write({ 'data/locked': 'x' });
    const guard = await made.guard();
    const script = "require('fs').openSync('data/locked', 0x10000000); console.log('open'); process.stdin.resume()";
    const holder = spawn(process.execPath, ['-e', script], { cwd: made.cwd });
    await once(holder.stdout, 'data');
    const locked = await guard
      .before({ tool: 'shell', input: { command: 'rm -rf data' } })
      .finally(() => holder.stdin.end());
    await once(holder, 'exit');
    expect(locked).toMatchObject({ action: 'ask', message: expect.stringMatching(/data\/locked/) });
    const nowhere = await guard.before({ tool: 'shell', input: { command: 'rm -rf /etc/ssh' } });
    expect(nowhere).toMatchObject({ action: 'ask', message: expect.stringMatching(/on no drive/) });
  });
});
