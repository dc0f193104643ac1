import type { Env } from '../system/doors/door.ts';
import { system } from '../system/os/index.ts';
import { changeSettings, readSettings, type Settings } from '../system/settings/settings.ts';
import { kernelWatch } from '../system/watch/abilities.ts';
import type { Output } from './output.ts';

const TURN_ON = 'unregret config watch kernel';

/** What the watch can and cannot see on this machine, in a sentence. */
export function describeWatch(settings: Pick<Settings, 'watch'>): string {
  if (settings.watch === 'off')
    return 'It is off, so what a program changes by itself is seen only in the standing set.';
  const kernel = kernelWatch(settings);
  if (kernel.place)
    return 'It sees every program change files, and Python and Node change databases, mail and APIs, but not what other programs send over the network.';
  if (system.name === 'win32')
    return "It sees Python and Node that Git Bash or `unregret run` starts, but other programs, and all that PowerShell starts, only in the standing set and your home folder's settings.";
  const remedy = kernel.offered ? ` (\`${TURN_ON}\` accepts that)` : '';
  return `It sees Python and Node change files, databases, mail and APIs, but other programs only in the standing set and your home folder's settings, as the kernel does not watch: ${kernel.why}${remedy}.`;
}

/** Offers the kernel's watch where only the setting keeps it off. Returns what is left to say. */
export async function offerKernelWatch(env: Env, output: Output): Promise<string[]> {
  const kernel = kernelWatch(readSettings(env));
  if (kernel.place || !kernel.offered) return [];
  const offer =
    'Python and Node programs are watched. The kernel can watch all others too, but then a script, build or test run that an agent starts cannot use sudo, snaps or rootless containers.';
  if (!output.interactive) return [`${offer} To turn that on: ${TURN_ON}`];
  output.warn(offer);
  if (!(await output.confirm('Let the kernel watch?'))) return [];
  changeSettings(env, { watch: 'kernel' });
  return ['The kernel watches. `unregret config watch auto` turns that off again.'];
}
