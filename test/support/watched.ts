import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kernelWatch } from '../../sdk/system/watch/abilities.ts';
import { missing } from './programs.ts';
import { type World, world } from './world.ts';

const kernel = kernelWatch({ watch: 'kernel' });

/** For `describe.skipIf(!hasKernelWatch)`. */
export const hasKernelWatch = kernel.place ?? missing("The kernel's watch", `use Linux with Perl (${kernel.why})`);

/** A world in which the kernel watches, with some files in its home folder and its project. */
export function watchedWorld(settings: Record<string, unknown> = {}): World {
  const made = world({ local: true, watch: 'kernel', ...settings });
  made.sh(`mkdir -p ~/notes/old ~/photos; for n in 1 2 3; do echo note $n >~/notes/n$n; echo photo $n >~/photos/p$n; done
    echo old >~/notes/old/a; echo mine >draft.txt; echo report >report.txt`);
  return made;
}

/**
 * Puts a Perl program on the PATH. No rule reads it and no probe runs in it, so only the kernel sees what it does. It
 * starts in the home folder, and has `put`, `flag` and `await`.
 */
export function hiddenProgram(here: World, name: string, body: string): void {
  const bin = path.join(here.root, 'hidden');
  fs.mkdirSync(bin, { recursive: true });
  const tools = `chdir $ENV{HOME};
    sub put { open my $f, '>', $_[0] or die "$_[0]: $!\\n"; print $f "$_[1]\\n" }
    sub flag { mkdir "${here.root}/unregret/watch/flag-$_[0]" }
    sub await { select undef, undef, undef, 0.02 until -e "${here.root}/unregret/watch/flag-$_[0]" }`;
  fs.writeFileSync(path.join(bin, name), `#!/usr/bin/perl\n${tools}\n${body}\n`, { mode: 0o755 });
  if (!here.env.PATH?.startsWith(bin)) here.env.PATH = `${bin}:${here.env.PATH}`;
}

/** Lets a program's `await` go on. */
export function flag(here: World, name: string): void {
  fs.mkdirSync(`${here.root}/unregret/watch/flag-${name}`);
}

export const flagged = (here: World, name: string): Promise<void> =>
  until(() => fs.existsSync(`${here.root}/unregret/watch/flag-${name}`));

export async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await sleep(20);
}
