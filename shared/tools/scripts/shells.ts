import { withoutMark } from '../../format/text.ts';
import { type Arg, baseName, isLiteral, show } from '../../shell/arg.ts';
import { readSettings } from '../../shell/builtins/settings.ts';
import { dialectOf } from '../../shell/dialect.ts';
import type { Invocation, NestedScript, Rule } from '../../shell/rules/rule.ts';

const PROFILES = '.profile .bash_profile .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish'.split(' ');

const SHELLS = ['sh', 'bash', 'dash', 'ash', 'ksh', 'mksh', 'zsh'];
const PLAIN_LONG = /^--(?:login|noprofile|norc|posix|noediting|verbose)$/;

export const shells: Rule = {
  programs: SHELLS,
  apply(run) {
    const dialect = dialectOf(run.program);
    if (!dialect) run.opaque(`${run.program} is read as bash, from which it differs`);
    const { on, off, rest } = readSettings(run.args, dialect);
    const odd = on.find(
      (name) => (name.startsWith('--') && !PLAIN_LONG.test(name)) || name === 'keyword' || name === 'i',
    );
    if (odd || (dialect === 'zsh' && off.length > 0))
      run.opaque(`${run.program} is started in a way that is not followed`);
    if (on.includes('n') && !odd) return;
    const [first, ...others] = rest;
    const nested = {
      dialect: dialect ?? 'bash',
      options: on.filter((name) => !/^(?:[clsi]|--.*)$/.test(name)),
      transparent: true,
    };
    const fromInput = !on.includes('c') && (first === undefined || on.includes('s'));
    expectInstaller(run, fromInput ? run.input() : first);
    if (on.includes('c')) run.script(first, { ...nested, args: others.length > 0 ? others : [run.spelled] });
    else if (first !== undefined && !fromInput) followFile(run, first, run.read(first), { ...nested, args: rest });
    else run.script(run.input(), { ...nested, args: [run.spelled, ...rest], stdin: '' });
  },
};

/** A program that is named by its path: what its first line says runs it. */
export function runExecutable(run: Invocation): void {
  const { spelled, args } = run;
  const text = run.read(spelled);
  const [interpreter, ...settings] = /^#![ \t]*(.*)/.exec(withoutMark(text ?? ''))?.[1]?.match(/\S+/g) ?? [];
  if (interpreter === undefined) followFile(run, spelled, text, { args: [spelled, ...args], transparent: true });
  else {
    // Wherever a shell is installed, it reads a script in the same way.
    const program = SHELLS.includes(baseName(interpreter) as string) ? baseName(interpreter) : interpreter;
    run.exec([program, ...settings, spelled, ...args], { transparent: true });
  }
}

function followFile(run: Invocation, path: Arg, text: string | null | undefined, nested: NestedScript): void {
  if (typeof text !== 'string') {
    run.opaque(`${show(path)} could not be read as a script`);
    return;
  }
  const clean = cleanText(text);
  // A shell keeps these characters in its words, so it may not do what the script was meant to.
  if (clean !== text) run.opaque(`${show(path)} has Windows line endings or a byte-order mark`);
  run.script(clean, { ...nested, stored: true });
}

/** Strips a byte-order mark and converts Windows line endings. */
export function cleanText(text: string): string {
  return withoutMark(text).replaceAll('\r\n', '\n');
}

/** A script that is run as it is downloaded cannot be read first. Installers edit the shell's profiles and the crontab. */
function expectInstaller(run: Invocation, script: Arg | undefined): void {
  if (script === undefined || isLiteral(script) || !/\b(?:curl|wget)\b/.test(show(script))) return;
  for (const name of PROFILES) run.mention(`~/${name}`);
  if (run.kindOf('/usr/bin/crontab') === 'file') {
    run.step({ kind: 'crontab', target: {}, reason: 'a downloaded script may replace the jobs', precaution: true });
  }
}
