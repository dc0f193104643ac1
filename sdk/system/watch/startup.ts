import fs from 'node:fs';
import path from 'node:path';
import { quote } from '../../../shared/shell/quote.ts';
import type { Env } from '../doors/door.ts';
import { ifPresent, makePrivateFolder, writeWhole } from '../own-files.ts';
import { WATCH_FOLDER } from './abilities.ts';
import { watchesFolder, writeEntry } from './entry.ts';

/**
 * The way into a harness that lets us set its shells' variables. `BASH_ENV` and `ZDOTDIR` name one start-up file, which
 * puts the user's own values back, reads the user's own file, and then sources `enter.sh`.
 */

export const STARTUP_FOLDER = 'unregret-startup';
export const STARTUP_VARIABLES = ['BASH_ENV', 'ZDOTDIR'] as const;
/** The user's own value of a variable is kept under its name with this prefix. */
export const OWN_PREFIX = 'UNREGRET_OWN_';
/** In the folder of watches: the user's own values, for a harness whose settings replace them. */
const OVERRIDDEN = 'overridden.sh';
const DEFAULT_WATCHES = `"\${UNREGRET_HOME:-\${XDG_STATE_HOME:-\${HOME-}/.local/state}/unregret}/watch"`;

export function startupValues(folder: string): Record<(typeof STARTUP_VARIABLES)[number], string> {
  return { BASH_ENV: path.join(folder, '.zshenv'), ZDOTDIR: folder };
}

export function isOurStartup(value: unknown): boolean {
  return typeof value === 'string' && value.replace(/\/\.zshenv$/, '').endsWith(`/${STARTUP_FOLDER}`);
}

/** An environment as it is once the start-up file has run. */
export function withOwnStartup(env: Env): Env {
  const replaced = STARTUP_VARIABLES.filter((name) => isOurStartup(env[name]));
  return { ...env, ...Object.fromEntries(replaced.map((name) => [name, env[OWN_PREFIX + name]])) };
}

/** Writes the start-up file into unregret's own folder. Returns the variables to add to the agent's. */
export function writeStartup(env: Env): Env {
  const values = startupValues(path.join(watchesFolder(env), STARTUP_FOLDER));
  writeEntry(env);
  makePrivateFolder(values.ZDOTDIR);
  writeWhole(values.BASH_ENV, startupScript(values.ZDOTDIR, env), { durable: false });
  return { ...values, ...Object.fromEntries(ownValues(env)) };
}

/** Keeps the user's own values up to date for a start-up file that is `overridden`. A hook still sees them. */
export function noteOverridden(env: Env): void {
  const [file, text] = [path.join(watchesFolder(env), OVERRIDDEN), defaults(env)];
  if (ifPresent(() => fs.readFileSync(file, 'utf8')) === text) return;
  writeEntry(env);
  writeWhole(file, text, { durable: false });
}

function ownValues(env: Env): [string, string][] {
  const own = withOwnStartup(env);
  return STARTUP_VARIABLES.flatMap((name): [string, string][] => (own[name] ? [[OWN_PREFIX + name, own[name]]] : []));
}

function defaults(env: Env): string {
  return [...ownValues(env).map(([name, value]) => `[ -n "\${${name}-}" ] || ${name}=${quote(value)}`), ':'].join('; ');
}

/** The start-up file for this folder. Without `env`, it is for every user of the machine. */
export function startupScript(folder: string, env: Env | undefined, { overridden = false } = {}): string {
  const noted = `"$__unregret_watches/${OVERRIDDEN}"`;
  return [
    '# Written by unregret. bash reads this file as BASH_ENV, and zsh as ZDOTDIR/.zshenv.',
    "# The braces have all of it parsed before the user's own file defines an alias.",
    '{',
    `__unregret_startup=${quote(folder)} __unregret_watches=${env ? quote(watchesFolder(env)) : DEFAULT_WATCHES}`,
    ...(overridden ? [`if [ -r ${noted} ]; then . ${noted}; else ${defaults(env ?? {})}; fi`] : []),
    `${fs.readFileSync(path.join(WATCH_FOLDER, 'startup.sh'), 'utf8')}}\n`,
  ].join('\n');
}
