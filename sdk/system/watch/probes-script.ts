import path from 'node:path';
import { quote } from '../../../shared/shell/quote.ts';
import { writeWhole } from '../own-files.ts';

/** The shell code that keeps the probes in a call's variables. */

/** In a watch's folder. It takes the probes out of the shell's variables, and with the argument `add` puts them in front. */
export const PROBES = 'probes.sh';
/** The first word of a simple command, after any assignments. */
const COMMAND_WORD =
  /(?:^|[;&|(\n]|\b(?:do|then|else) )[ \t]*(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"';&|(])*[ \t]+){0,20}([\w./][\w./+-]*)(?![^\s;&|)])/g;
const STARTS_JOB = /(?<![&>|<])&(?![&>])/;
const MOST_PROGRAMS = 20;

/** A value that goes before the user's own in a variable. */
export interface Prefix {
  name: string;
  value: string;
  separator: string;
}

export function writeProbesScript(folder: string, prefixes: Prefix[]): void {
  const lines = prefixes.flatMap(({ name, value, separator }) => [
    `__unregret_probe=${quote(value)} ${name}=\${${name}-}`,
    `${name}=\${${name}/"$__unregret_probe${separator}"/} && ${name}=\${${name}/"$__unregret_probe"/}`,
    `[ "$1" != add ] || export ${name}="$__unregret_probe\${${name}:+${separator}$${name}}"`,
    `[ -n "$${name}" ] || unset ${name}`,
  ]);
  writeWhole(path.join(folder, PROBES), `${[...lines, 'unset __unregret_probe'].join('\n')}\n`, { durable: false });
}

/**
 * A command such as `PYTHONPATH=src pytest` replaces a probe's variable. These lines have each program that it starts go
 * through a function of the same name, which puts the probe back. A job is left alone, since `$!` must be its own id.
 */
export function keepingProbes(command: string, prefixes: Prefix[]): string[] {
  if (!prefixes.some(({ name }) => command.includes(`${name}=`)) || STARTS_JOB.test(command)) return [];
  const programs = new Set(Array.from(command.matchAll(COMMAND_WORD), ([, word]) => word));
  return [...programs].slice(0, MOST_PROGRAMS).map((name) => {
    const define = `function ${name} { ( . "$UNREGRET_WATCH/${PROBES}" add 2>/dev/null || :; unset -f ${name}; exec ${name} "$@" ); }`;
    // Leave the shell's own commands, and the user's functions and aliases.
    return `case $(command -v ${name} || :) in alias\\ *) ;; '' | */*) eval ${quote(define)} 2>/dev/null ;; esac`;
  });
}
