import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { canMount } from './mounts.ts';
import { missing } from './programs.ts';

const PYTHON = '/usr/bin/python3';

export function canFold(): boolean {
  if (spawnSync(PYTHON, ['-c', 'import fusepy']).status !== 0) {
    return missing('fusepy', 'apt-get install fuse3 python3-fusepy') ?? false;
  }
  if (!fs.existsSync('/dev/fuse')) console.warn('Skipping some tests: they need /dev/fuse.');
  return fs.existsSync('/dev/fuse') && canMount();
}

/** For the tests of the enclosing `describe`, scratch folders are made on a disk that ignores case and Unicode form. */
export function onFoldingDisk(...options: string[]): void {
  let unmount: () => Promise<void>;
  beforeAll(async () => {
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'unregret-'));
    const [folder, mountpoint] = [path.join(root, 'folder'), path.join(root, 'disk')];
    for (const made of [folder, mountpoint]) fs.mkdirSync(made);
    for (const open of [root, folder]) fs.chmodSync(open, 0o755);
    const script = path.join(import.meta.dirname, 'folding-disk.py');
    const disk = spawn(PYTHON, [script, folder, mountpoint, ...options], { stdio: ['ignore', 'inherit', 'inherit'] });
    const ended = once(disk, 'exit');
    unmount = async () => {
      vi.unstubAllEnvs();
      spawnSync('umount', ['--lazy', mountpoint]);
      disk.kill('SIGKILL');
      await ended;
      fs.rmSync(root, { recursive: true });
    };
    await vi.waitFor(() => expect(fs.statSync(mountpoint).dev).not.toBe(fs.statSync(root).dev), { timeout: 60_000 });
    vi.stubEnv('TMPDIR', mountpoint);
  });
  afterAll(() => unmount());
}
