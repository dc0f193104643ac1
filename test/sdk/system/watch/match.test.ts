import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { patternOf } from '../../../../sdk/system/watch/match.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { needs } from '../../../support/programs.ts';

const shells = ['bash', ...(needs('zsh', 'apt-get install zsh') ? ['zsh'] : [])];

const COMMANDS = [
  'make',
  `python3 -c 'print("it'"'"'s [a-z]^$ \\n")' | tee out! && echo {a,b} é 😀 ~ # note`,
  `cat >x <<'END'\n${'a line (of text)\n'.repeat(2000)}END\n./x`,
];
const WRAPPERS: ((command: string) => string)[] = [
  (command) => command,
  (command) => `source /snapshot.sh && eval ${quote(command)} < /dev/null && pwd -P >| /cwd`,
  (command) => `eval '${command.replaceAll("'", `'"'"'`)}' \\< /dev/null`,
  (command) => `eval "${command.replace(/["\\$`!]/g, '\\$&')}"`,
  (command) => `( trap 'jobs -p' EXIT\n${command}\n)`,
];

describe.each(shells)('in %s', (shell) => {
  const matches = (command: string, text: string, LANG = 'C.UTF-8') =>
    spawnSync(shell, ['-c', '[[ $text =~ $pattern ]]'], {
      env: { PATH: process.env.PATH, LANG, text, pattern: patternOf(command) },
    }).status === 0;

  test("a command is known in each harness's quoting", () => {
    for (const command of COMMANDS)
      expect(WRAPPERS.map((wrap) => matches(command, wrap(command)))).not.toContain(false);
    expect(matches(COMMANDS[1] as string, COMMANDS[1] as string, 'C')).toBe(true);
  });

  test('a command that only mentions it is not taken for it', () => {
    for (const other of ['grep make Makefile', 'which make', 'make clean', 'makefile', 'cat ./make'])
      expect(WRAPPERS.map((wrap) => matches('make', wrap(other)))).not.toContain(true);
  });
});
