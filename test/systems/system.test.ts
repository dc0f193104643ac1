import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as calls from '../../sdk/system/disk/syscalls.ts';
import { system } from '../../sdk/system/os/index.ts';
import { userSid } from '../../sdk/system/os/windows/access.ts';
import { READ_CONTROL, withHandle } from '../../sdk/system/os/windows/kernel.ts';
import { fromWindows, toWindows } from '../../sdk/system/os/windows/paths.ts';
import { requestOn, sendRequest } from '../../sdk/system/sockets.ts';
import { machine, WINDOWS, WINE } from './machine.ts';

describe('every system', () => {
  it('gives a path one form, which starts at the root, and spells it for other programs', () => {
    const file = machine().write({ 'a b/é.txt': 'x' }).at('a b/é.txt');
    const own = system.fromNative(file);
    expect(own).toMatch(/^\/[^\\]*\/my app\/a b\/é\.txt$/);
    expect(system.fromNative(own)).toBe(own);
    expect(fs.readFileSync(system.toNative(own), 'utf8')).toBe('x');
    expect(system.canLookAt(own, '/')).toBe(true);
  });

  it('has a HOME and a PATH, and finds programs there but not in the working folder', () => {
    const { env, home } = machine();
    const own = system.environment(env);
    expect(own.HOME).toBe(system.fromNative(home));
    expect(system.variable(own, 'PATH')).toBe(process.env.PATH);
    expect(system.variable(own, 'constructor')).toBeUndefined();
    const PATH = path.dirname(process.execPath);
    expect(system.findProgram('node', { PATH })).toBe(system.fromNative(process.execPath));
    expect(system.findProgram('node', { PATH: '.' })).toBeUndefined();
  });

  it('can hold any name once it is made portable', () => {
    const { cwd } = machine();
    const name = system.portable('a:b\\..\\c?*"<>|');
    fs.writeFileSync(path.join(cwd, name), '');
    expect(fs.readdirSync(cwd)).toEqual([name]);
  });

  it('saves modes that are usable anywhere', () => {
    const made = machine().write({ 'folder/file': '' });
    const modeAt = (name: string) => system.modeOf(fs.lstatSync(made.at(name)).mode) & 0o700;
    expect([modeAt('folder'), modeAt('folder/file')]).toEqual([0o700, 0o600]);
    fs.chmodSync(made.at('folder/file'), 0o444);
    expect(modeAt('folder/file')).toBe(0o400);
  });

  it('sets a time to 100 nanoseconds, also on a folder and a read-only file', () => {
    const made = machine().write({ 'folder/file': '' });
    fs.chmodSync(made.at('folder/file'), 0o444);
    for (const file of [made.at('folder'), made.at('folder/file')]) {
      calls.setModified(system.fromNative(file), 1_234_567_890_123_456_700n);
      expect(fs.lstatSync(file, { bigint: true }).mtimeNs).toBe(1_234_567_890_123_456_700n);
    }
    expect(() => calls.setModified(system.fromNative(made.at('missing')), 0n)).toThrow(/ENOENT/);
  });

  it('sets, reads and removes an attribute', () => {
    const file = system.fromNative(machine().write({ file: '' }).at('file'));
    calls.writeXattr(file, 'user.windows.hidden', 'MQ==');
    expect(calls.readXattrs(file)).toEqual({ 'user.windows.hidden': 'MQ==' });
    expect(calls.readXattr(file, 'user.windows.hidden')?.toString()).toBe('1');
    calls.writeXattr(file, 'user.windows.hidden', undefined);
    expect(calls.readXattrs(file)).toBeUndefined();
  });

  it.skipIf(WINE)('makes a link to a folder again as the kind that it was', () => {
    const made = machine().write({ 'real/file': 'x' });
    const [real, first, second] = ['real', 'first', 'second'].map((name) => system.fromNative(made.at(name)));
    fs.symlinkSync(made.at('real'), made.at('first'), 'junction');
    expect(calls.linkKind(first)).toBe(WINDOWS ? 'junction' : undefined);
    calls.makeLink(real, second, calls.linkKind(first));
    expect([made.read('second/file'), calls.linkKind(second)]).toEqual(['x', calls.linkKind(first)]);
  });

  it('clones a file where the disk can, and otherwise makes nothing', () => {
    const made = machine().write({ file: 'old' });
    const cloned = calls.clone(system.fromNative(made.at('file')), system.fromNative(made.at('clone')));
    made.write({ file: 'new' });
    expect(cloned).toBe(system.name === 'darwin');
    expect(fs.existsSync(made.at('clone')) && made.read('clone')).toBe(cloned && 'old');
  });

  it('knows that another program writes to a file', async () => {
    const made = machine().write({ held: '', free: '' });
    const script = "require('fs').openSync('held', 'r+'); console.log('open'); process.stdin.resume()";
    const holder = spawn(process.execPath, ['-e', script], { cwd: made.cwd });
    await once(holder.stdout, 'data');
    const named = calls.openFiles();
    const accessTo = (name: string) =>
      named(system.fromNative(made.at(name))).flatMap(({ details }) => {
        const found = details();
        return found?.inode === fs.statSync(made.at(name), { bigint: true }).ino ? found.access : [];
      });
    const found = [accessTo('held'), accessTo('free')];
    holder.stdin.end();
    await once(holder, 'exit');
    expect(found).toEqual([['update'], []]);
  });

  it('answers a request on a connection that only this user can make', async () => {
    const file = system.fromNative(path.join(machine().root, 's.sock'));
    const server = net.createServer({ allowHalfOpen: true }, (socket) => {
      requestOn(socket).then(
        (request) => socket.end(`got ${request.length}`),
        () => {},
      );
    });
    await system.listen(server, file);
    onTestFinished(() => void server.close());
    const socket = net.connect(system.addressOf(file));
    sendRequest(socket, JSON.stringify('x'.repeat(1 << 20)));
    expect(await text(socket)).toBe(`got ${(1 << 20) + 2}`);
    if (WINDOWS) expect(await allowedOn(system.addressOf(file))).toEqual([userSid()]);
    else expect(fs.statSync(file).mode & 0o077).toBe(0);
    server.close();
    expect(fs.existsSync(system.toNative(file))).toBe(false);
  });

  it("does not connect to a name that a dead server has left, which anyone's pipe could have by now", async () => {
    const { root } = machine();
    const name = WINDOWS ? `\\\\.\\pipe\\${path.basename(root)}` : path.join(root, 'other.sock');
    const other = net.createServer().listen(name);
    onTestFinished(() => void other.close());
    fs.writeFileSync(path.join(root, 's.sock'), name);
    const socket = net.connect(system.addressOf(system.fromNative(path.join(root, 's.sock'))));
    await expect(once(socket, 'connect')).rejects.toThrow();
  });
});

describe("Windows' paths", () => {
  it.each([
    [String.raw`C:\Users\dev`, '/c/Users/dev'],
    ['c:/Users/dev/', '/c/Users/dev/'],
    ['D:\\', '/d'],
    [String.raw`\\?\C:\long`, '/c/long'],
    ['/c:/Users/dev', '/c/Users/dev'],
    ['/C/Users', '/c/Users'],
    [String.raw`\\Server\Share\Dir`, '/unc/server/share/Dir'],
    [String.raw`\\?\UNC\server\share\x`, '/unc/server/share/x'],
    [String.raw`/c/app/D:\data\x`, '/d/data/x'],
    [String.raw`/d/app/\data`, '/d/data'],
    [String.raw`/c/app/src\x`, '/c/app/src/x'],
    [String.raw`..\x`, '../x'],
  ])('reads %s as %s', (native, own) => expect(fromWindows(native)).toBe(own));

  it.each([
    ['/c', 'C:\\'],
    ['/c/a b/c?', 'C:\\a b\\c\uf03f'],
    ['/unc/server/share', '\\\\server\\share\\'],
    ['/etc/passwd', undefined],
    [String.raw`/c/app/\\server\share`, undefined],
  ])('spells %s as %s', (own, native) => expect(toWindows(own)).toBe(native));

  it.runIf(WINDOWS)("takes /tmp for Git Bash's, and looks at no share that a call chooses", () => {
    expect(toWindows('/tmp/x')).toBe(path.join(os.tmpdir(), 'x'));
    expect(system.canLookAt('/unc/localhost/share/x', '/c')).toBe(false);
  });
});

/** Whom the access list of a pipe lets in. */
async function allowedOn(pipe: string): Promise<string[]> {
  const { default: koffi } = await import('koffi');
  const get = koffi
    .load('advapi32.dll')
    .func('int GetKernelObjectSecurity(intptr_t, uint32, void *, uint32, _Out_ uint32 *)');
  const bytes = Buffer.alloc(4096);
  expect(withHandle(pipe, READ_CONTROL, (handle) => get(handle, 4, bytes, bytes.length, [0]))).toBe(1);
  const list = bytes.subarray(bytes.readUInt32LE(16));
  let entry = list.subarray(8);
  return Array.from({ length: list.readUInt16LE(4) }, () => {
    const sid = entry.subarray(8, entry.readUInt16LE(2));
    entry = entry.subarray(entry.readUInt16LE(2));
    const parts = Array.from({ length: sid.readUInt8(1) }, (_, at) => sid.readUInt32LE(8 + 4 * at));
    return ['S-1', sid.readUInt8(7), ...parts].join('-');
  });
}
