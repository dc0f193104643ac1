import type { Installation, Site } from '../integrations/harnesses/harness.ts';
import { lasting } from '../resident/lasting.ts';
import { throughShim } from '../resident/shim.ts';
import { UsageError } from './command.ts';
import type { Invocation } from './invocation.ts';

export const SCOPE_OPTIONS = { project: { type: 'boolean' }, machine: { type: 'boolean' } } as const;

export const SCOPES = [{}, { project: true }, { machine: true }];

export const SCOPE_USAGE = `--project  in this project's settings, not the user's
    --machine  in the settings for every user of this machine`;

export function siteOf({ self, env, cwd }: Invocation, flags: { project?: boolean; machine?: boolean } = {}): Site {
  if (flags.project && flags.machine) throw new UsageError('Give --project or --machine, not both.');
  const scope = flags.project ? 'project' : flags.machine ? 'machine' : 'user';
  return { scope, env, cwd, command: throughShim(self), systemRoot: env.UNREGRET_SYSTEM_ROOT || undefined };
}

/** An install site whose hook command survives upgrades. May copy the package. */
export function lastingSiteOf(invocation: Invocation, flags?: Parameters<typeof siteOf>[1]): Site {
  return { ...siteOf(invocation, flags), command: throughShim(lasting(invocation.self, invocation.env)) };
}

export function installationLines(
  harness: string,
  { file, changed, command, statusLine, note }: Installation,
): string[] {
  const more = [
    command && `To go back to before a prompt, type ${command} there.`,
    statusLine === 'offered' &&
      `For a status line with what each turn changed: unregret install ${harness} --status-line`,
    statusLine === 'on' && 'Its status line shows what each turn changed.',
    note,
  ];
  return [
    `${harness}: hooks ${changed ? 'added to' : 'are already in'} ${file}`,
    ...more.flatMap((line) => (line ? `  ${line}` : [])),
  ];
}
