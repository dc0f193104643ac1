import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { nameFromBytes } from '../../../../shared/format/names.ts';
import { grouped } from '../../../../shared/lists.ts';
import { baseName, linkTarget } from '../../disk/paths.ts';
import { folded } from '../../disk/spelling.ts';
import { quietly } from '../../errors.ts';
import type { Descriptor, Holder } from '../system.ts';

const { O_WRONLY, O_RDWR, O_APPEND } = fs.constants;
export const LSOF_OPTIONS = ['-nPw', '-d', '0-999999', '-F', '0pcafin'];

/** Looks descriptors up by their file's last name. The processes are listed once, when first asked. */
export function byName(list: () => Iterable<Descriptor>): (path: string) => Descriptor[] {
  let groups: Map<string, Descriptor[]> | undefined;
  return (path) => {
    groups ??= grouped(list(), (descriptor) => folded(baseName(descriptor.path)));
    return groups.get(folded(baseName(path))) ?? [];
  };
}

function accessOf(flags: number): Holder['access'] {
  if (!(flags & (O_WRONLY | O_RDWR))) return 'read';
  return flags & (O_WRONLY | O_APPEND) ? 'append' : 'update';
}

export function* descriptorsInProc(): Iterable<Descriptor> {
  for (const pid of quietly(() => fs.readdirSync('/proc'))?.filter((name) => /^\d+$/.test(name)) ?? []) {
    for (const number of quietly(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${number}`;
      const path = quietly(() => linkTarget(link));
      const details: Descriptor['details'] = () =>
        quietly(() => {
          const { ino, nlink } = fs.statSync(link, { bigint: true });
          const [, flags = '0'] =
            /^flags:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/fdinfo/${number}`, 'utf8')) ?? [];
          const program = `${fs.readFileSync(`/proc/${pid}/comm`, 'utf8').trim()} (process ${pid})`;
          return { program, access: accessOf(Number.parseInt(flags, 8)), inode: ino, named: nlink > 0n };
        });
      if (path?.startsWith('/')) yield { path: path.replace(/ \(deleted\)$/, ''), details };
    }
  }
}

export function descriptorsByLsof(): Iterable<Descriptor> {
  const env = { PATH: '/usr/sbin:/usr/bin:/usr/local/sbin', LC_ALL: 'en_US.UTF-8' };
  const { stdout } = spawnSync('lsof', LSOF_OPTIONS, { env, maxBuffer: 1 << 30 });
  return descriptorsInLsof(nameFromBytes(stdout ?? Buffer.alloc(0)));
}

/** Each line is a process or one of its descriptors, as fields that start with a letter and end in a NUL. */
export function* descriptorsInLsof(output: string): Iterable<Descriptor> {
  let program = '';
  for (const line of output.split('\0\n')) {
    const { p, c, a, i, n } = Object.fromEntries(line.split('\0').map((field) => [field[0], field.slice(1)]));
    if (p) program = `${c} (process ${p})`;
    if (!i || !/^\d+$/.test(i) || !n?.startsWith('/')) continue;
    const access = a === 'u' ? 'update' : a === 'w' ? 'append' : 'read';
    const details = { program, access, inode: BigInt(i) } as const;
    yield { path: n.replace(/ \(deleted\)$/, ''), details: () => details };
  }
}
