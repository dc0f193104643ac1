import { existsSync } from 'node:fs';
import path from 'node:path';
import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { system } from '../../../system/os/index.ts';
import { isPlainWord } from '../../../system/os/windows/programs.ts';
import type { Site } from '../harness.ts';

/** How long a harness is told to wait for a hook. The guard's own deadline is shorter. */
export const TIMEOUT_SECONDS = 600;

/** Marks the command as ours wherever unregret is installed, without a field that a harness might reject. */
const MARK = 'UNREGRET_HOOK=1';

const FAILED = 'unregret could not run, so calls are not being backed up. The user should run: unregret doctor';

/**
 * A hook that cannot run reports that in `field` of its answer, and exits with 0. Harnesses disagree on other statuses:
 * some treat them as a refusal, and some silently ignore them.
 */
export function hookCommand(site: Site, harness: string, field: string): string {
  return markedCommand(site, harness, JSON.stringify({ [field]: FAILED }));
}

export function markedCommand({ command }: Site, harness: string, ifFailed: string): string {
  if (system.name === 'win32') return [...command.map(windowsWord), 'hook', harness, MARK].join(' ');
  return `${MARK} ${commandLine([...command, 'hook', harness])} || ${commandLine(['echo', ifFailed])}`;
}

/** On Windows a hook may be run by Git Bash, PowerShell or cmd, so it is words that all three read alike. */
function windowsWord(word: string): string {
  if (!/["$%`!\u201c-\u201e]/.test(word)) return isPlainWord(word) ? word : `"${word}"`;
  throw new InvalidInput(
    `No hook can name ${word}, since Windows' shells read it differently. Install unregret elsewhere.`,
  );
}

/** Whether an install wrote this command, or a person wrote its plain form by hand. */
export function isOurs(command: unknown): command is string {
  return (
    typeof command === 'string' &&
    (command.startsWith(`${MARK} `) || command.endsWith(` ${MARK}`) || /^(\S*\/)?unregret hook [\w-]+$/.test(command))
  );
}

/** Reads back what `hookCommand` wrote. */
export function wordsOf(command: string): string[] {
  const words = command.match(/^"[^"]*"|(?<= )"[^"]*"|(?:'[^']*'|\\.|[^\s'\\])+/g) ?? [];
  return words.map((word) => word.replace(/^"(.*)"$|'([^']*)'|\\(.)/g, '$1$2$3'));
}

/** Reports hook programs that have moved. The hook then searches for a fallback on every call, and may find none. */
export function missingPrograms(words: readonly string[], site: Site, harness: string): string[] {
  return [...new Set(words)]
    .filter((word) => path.isAbsolute(word) && !existsSync(word))
    .map((word) => `The hook runs ${word}, which no longer exists. ${reinstall(site, harness)}`);
}

export function reinstall({ scope }: Site, harness: string): string {
  return `Run: unregret install ${harness}${scope === 'user' ? '' : ` --${scope}`}`;
}
