import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../doors/door.ts';
import { system } from '../os/index.ts';
import { PERL } from '../processes.ts';
import { type KernelWatch, LAUNCHER, WATCH_FOLDER } from './abilities.ts';
import { restrictsPermissions } from './node/permission.ts';
import { keepingProbes, type Prefix, writeProbesScript } from './probes-script.ts';

/** What loads the probes into Python and Node. `command` has the call's text, and any options that it gives Node. */
export function probePrefixes(command: string): Prefix[] {
  const [python, node] = [path.join(WATCH_FOLDER, 'python'), path.join(WATCH_FOLDER, 'node.cjs')];
  return [
    ...(fs.existsSync(python)
      ? [{ name: 'PYTHONPATH', value: system.toNative(python), separator: path.delimiter }]
      : []),
    ...(fs.existsSync(node) && !restrictsPermissions(command)
      ? [{ name: 'NODE_OPTIONS', value: `--require ${JSON.stringify(system.toNative(node))}`, separator: ' ' }]
      : []),
  ];
}

/** The words that run a program under the kernel's watch. The program follows, and then its whole argv. */
export function launcher(place: NonNullable<KernelWatch['place']>): string[] {
  // Perl would complain of a locale that is not installed. launch.pl removes the variable again.
  return ['/usr/bin/env', 'PERL_BADLANG=', PERL, '-t', '-C0', LAUNCHER, place];
}

/** A watch's folder, and how the kernel takes part in it. */
export interface Launch {
  folder: string;
  kernel: KernelWatch;
}

/** How to start a command so that a watch sees it. */
export function watchedCommand(
  given: readonly string[],
  env: Env,
  { folder, kernel }: Launch,
): { argv: string[]; env: Env } {
  const prefixes = probePrefixes([...given, env.NODE_OPTIONS].join(' '));
  const [shell, option, line = '', ...rest] = given;
  const keeping = shell === 'bash' && option === '-c' ? keepingProbes(line, prefixes) : [];
  if (keeping.length > 0) writeProbesScript(folder, prefixes);
  const argv = keeping.length > 0 ? ['bash', '-c', [...keeping, line].join('; '), ...rest] : given;
  const prefixed = prefixes.map(({ name, value, separator }) => [
    name,
    env[name] ? value + separator + env[name] : value,
  ]);
  return {
    argv: kernel.place ? [...launcher(kernel.place), ...argv.slice(0, 1), ...argv] : [...argv],
    env: {
      ...env,
      ...Object.fromEntries(prefixed),
      UNREGRET_WATCH: system.toNative(folder),
      UNREGRET_WATCH_KERNEL: undefined,
    },
  };
}
