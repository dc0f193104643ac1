import { type Arg, isLiteral, join, textOf } from '../../shell/arg.ts';
import type { Invocation, NestedScript, Rule } from '../../shell/rules/rule.ts';
import type { Value } from '../../shell/stream.ts';
import { driveOf, fromWindows } from '../../shell/windows/paths.ts';
import { escapedLine } from '../../shell/windows/programs.ts';

/** PowerShell's own options, with the shortest prefix that each may have before the bar. `=` takes a value. */
const OPTIONS = `c|ommand f|ile e|ncodedcommand ec| nop|rofile nol|ogo noni|nteractive noe|xit l|ogin mta| sta|
  ex|ecutionpolicy= ep|= o|utputformat= of|= inp|utformat= if|= wo|rkingdirectory= wd|= w|indowstyle= v|ersion h|elp`
  .split(/\s+/)
  .map((entry) => ({
    least: entry.replace(/\|.*/, ''),
    name: entry.replace(/[|=]/g, ''),
    takesValue: entry.endsWith('='),
  }));

const PROFILES = ['profile.ps1', 'Microsoft.PowerShell_profile.ps1'];
const WINDOWS_PROFILES = ['', 'OneDrive/'].flatMap((top) => [
  `${top}Documents/PowerShell`,
  `${top}Documents/WindowsPowerShell`,
]);

const powerShell: Rule = {
  programs: ['pwsh', 'powershell', 'pwsh.exe', 'powershell.exe'],
  apply(run) {
    const onWindows =
      run.program.endsWith('.exe') || (driveOf(run.cwd ?? '') !== undefined && run.env('OS') === 'Windows_NT');
    const nested: NestedScript = { dialect: onWindows ? 'powershell' : 'pwsh' };
    const place = (path: Arg): Arg => (isLiteral(path) ? (fromWindows(path, run, onWindows) as Value) : path);
    const args = [...run.args];
    let mode = run.program.startsWith('powershell') ? 'command' : 'file';
    run.reachesOut();
    for (
      let word = textOf(args[0]);
      word !== undefined && /^(?:--?\w+|\/[a-z]+)$/i.test(word);
      word = textOf(args[0])
    ) {
      const spelled = word.replace(/^(?:--?|\/)/, '').toLowerCase();
      const option = OPTIONS.find(({ least, name }) => spelled.startsWith(least) && name.startsWith(spelled));
      const [, value] = args.splice(0, option?.takesValue ? 2 : 1);
      if (!option || /^w[od]/.test(option.name)) run.opaque(`${run.program} ${word} is followed only in part`);
      if (/^w[od]/.test(option?.name ?? '') && value) nested.cwd = place(value);
      if (option?.name === 'noprofile') nested.options = ['noprofile'];
      if (/^(?:version|help)$/.test(option?.name ?? '') && args.length === 0) return;
      if (!/^(?:command|file|encodedcommand|ec)$/.test(option?.name ?? '')) continue;
      mode = option?.name as string;
      break;
    }
    if (!nested.options && !run.textOnly && hasProfile(run, onWindows))
      run.guess("PowerShell's profile may change what a command does");
    const [first] = args;
    if (first === undefined || first === '-') run.script(run.input(), { ...nested, stdin: '' });
    else if (mode === 'command') run.script(join(...args.flatMap((arg) => [' ', arg])), nested);
    else if (mode !== 'file') run.script(decoded(first), nested);
    else
      run.script(run.read(place(first)) ?? undefined, {
        ...nested,
        stored: true,
        args: [run.resolve(place(first)) ?? first, ...args.slice(1)],
      });
  },
};

function hasProfile(run: Invocation, onWindows: boolean): boolean {
  const folder = run.env('XDG_CONFIG_HOME') || `${run.env('HOME')}/.config`;
  const isNative = onWindows && driveOf(run.env('HOME') ?? '') !== undefined;
  const folders = isNative ? WINDOWS_PROFILES.map((each) => `${run.env('HOME')}/${each}`) : [`${folder}/powershell`];
  return folders.some((each) => PROFILES.some((name) => run.kindOf(`${each}/${name}`)));
}

/** `-EncodedCommand` is UTF-16 in Base64. */
function decoded(word: Arg): string | undefined {
  const text = textOf(word)?.replace(/\s/g, '');
  if (text === undefined || text.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(text)) return undefined;
  return atob(text).replace(/(.)(.)/gs, (_, low: string, high: string) =>
    String.fromCharCode(low.charCodeAt(0) + 256 * high.charCodeAt(0)),
  );
}

const cmd: Rule = {
  programs: ['cmd', 'cmd.exe'],
  apply(run) {
    if (!run.args.every(isLiteral)) run.opaque('an argument of cmd is known only when it runs');
    run.script(escapedLine(run.args), { dialect: 'cmd' });
  },
};

export const windowsShells = [powerShell, cmd];
