import path from 'node:path';
import { commandLine, quote } from '../../../shared/shell/quote.ts';
import type { Env } from '../doors/door.ts';
import { ownFolder } from '../home.ts';
import { system } from '../os/index.ts';
import { makePrivateFolder, writeWhole } from '../own-files.ts';
import { type KernelWatch, LAUNCHER, WATCH_FOLDER } from './abilities.ts';
import { launcher, probePrefixes } from './environment.ts';
import { patternOf } from './match.ts';
import { keepingProbes, PROBES, writeProbesScript } from './probes-script.ts';

/**
 * How a harness's shell gets into its call's watch, with no rewriting of the call. Each shell sources `enter.sh`, which
 * sources the script that the pre hook left for each expected call. The one that knows the shell's command takes it in.
 */

/** Asks the watch to save what had to wait for approval. It fails only if the watch refuses the call. */
const START = `const folder = process.argv[1], { socket } = require(folder + '/setup.json');
const server = require('net').connect(socket).setTimeout(10000, process.exit).on('error', () => {});
server.write(JSON.stringify({ watch: folder, pid: process.pid }) + '\\n{"id":1,"start":true}\\n');
require('readline').createInterface(server).on('error', () => {}).on('line', (line) => {
  const { id, refuse } = JSON.parse(line || '{}');
  if (refuse) require('fs').writeSync(2, refuse + '\\n');
  if (id) process.exit(refuse ? 99 : 0);
});`;

export function watchesFolder(env: Env): string {
  return path.join(ownFolder(env), 'watch');
}

export function entryFile(env: Env): string {
  return path.join(watchesFolder(env), 'enter.sh');
}

/** Writes the script that a shell sources, and returns its path. It starts no process unless a call is expected. */
export function writeEntry(env: Env): string {
  const script = `# Sourced by bash or zsh before an agent's command. It lets unregret watch a call that its hook has announced.
__unregret_enter() {
  [ -z "\${ZSH_VERSION-}" ] || emulate -L zsh -o null_glob
  local __unregret_text="\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}" __unregret_call
  for __unregret_call in ${commandLine([path.join(watchesFolder(env), 'expected')])}/*.sh; do
    [ -n "\${UNREGRET_WATCH-}" ] || __unregret_try
  done
  return 0
}
# A script may be withdrawn at any moment, which must print nothing.
__unregret_try() {
  local __unregret_script=
  { IFS= read -r -d '' __unregret_script <"$__unregret_call"; } 2>/dev/null
  eval "$__unregret_script"
}
__unregret_enter || true
unset -f __unregret_enter __unregret_try
# What has run since an earlier entry may have replaced the probes' variables.
[ ! -r "\${UNREGRET_WATCH-}/${PROBES}" ] || . "$UNREGRET_WATCH/${PROBES}" add
eval "unset __unregret_again; \${__unregret_again-}"
`;
  makePrivateFolder(watchesFolder(env));
  writeWhole(entryFile(env), script);
  return entryFile(env);
}

export interface Expected {
  /** The watch's own folder. The shell that enters makes the file `entered` there. */
  folder: string;
  command: string;
  /** Where the shell starts, if that is known. */
  cwd?: string;
  /** Without it, the call's programs are not watched. */
  kernel?: KernelWatch;
  /** Something is to be saved when the call starts. */
  deferred: boolean;
}

/** Leaves the script by which a call's shell enters its watch, and returns its path. */
export function expectShell(env: Env, { folder, command, cwd, kernel, deferred }: Expected): string {
  const word = (text: string): string => commandLine([text]);
  const prefixes = probePrefixes(`${command} ${env.NODE_OPTIONS}`);
  const lines = [
    `local __unregret_pattern=${word(patternOf(command))}`,
    '[[ $__unregret_text =~ $__unregret_pattern ]] 2>/dev/null || return 0',
    ...(cwd ? [`[ . -ef ${word(cwd)} ] || return 0`] : []),
    `(set -C; true >${word(`${folder}/entered`)}) 2>/dev/null || return 0`,
    ...(deferred
      ? [
          `NODE_OPTIONS= ${commandLine([process.execPath, '-e', START, system.toNative(folder)])} || [ $? != 99 ] || exit 1`,
        ]
      : []),
    ...(kernel ? [...keepingProbes(command, prefixes), ...watching(folder, kernel)] : []),
  ];
  // The first match wins. A longer command goes first, since its text may hold a shorter one's, and then a newer one.
  const rank = [1e6 - Math.min(command.length, 1e6), 1e13 - Date.now()].map((number) => number + 1e14);
  const file = path.join(watchesFolder(env), 'expected', `${rank.join('-')}-${path.basename(folder)}.sh`);
  makePrivateFolder(path.dirname(file));
  if (kernel) writeProbesScript(folder, prefixes);
  writeWhole(file, `${lines.join('\n')}\n`, { durable: false });
  return file;
}

function watching(folder: string, { place }: KernelWatch): string[] {
  const exported = `export UNREGRET_WATCH=${commandLine([system.toNative(folder)])}`;
  if (place === undefined) return [exported];
  // The script runs outside our functions, where the shell's options and variables are the user's.
  const again = path.join(WATCH_FOLDER, 'kernel/again.sh');
  const line = quote(commandLine(['.', again, ...launcher(place)]));
  return [exported, `[ -r ${commandLine([LAUNCHER])} ] || return 0`, `__unregret_again=${line}`];
}
