import { saveDatabasesIn } from '../../../kinds/sql/rules/named-in-code.ts';
import { type Arg, textOf } from '../../../shell/arg.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { cleanText } from '../shells.ts';
import { readCode } from './operations.ts';
import type { Language } from './tokens.ts';

const NODE = {
  code: '-e= --eval= -p= --print= -pe=',
  noScript: '--test --run= -c --check',
  valued: '-r= --require= --import= --loader= --experimental-loader= --env-file= --input-type= -C= --conditions=',
};

/** Code can do anything, so these calls are always opaque. Its plain file operations count where no watch sees them. */
export const interpreters: Rule[] = [
  // `python -m pip` is for the rule of that module.
  {
    programs: ['python', 'pypy'],
    claims: (args) => args[0] !== '-m',
    apply: (run) => follow(run, 'python', pythonSource(run.args)),
  },
  { programs: ['node', 'nodejs', 'tsx', 'ts-node'], apply: (run) => follow(run, 'node', nodeSource(run.args)) },
  {
    programs: ['bun', 'deno'],
    claims: (args) => runtimeSource(args) !== undefined,
    apply: (run) => follow(run, 'node', runtimeSource(run.args) as Source),
  },
  {
    programs: ['ruby', 'perl', 'php', 'lua', 'Rscript'],
    claims: ([script]) => /^[^-].*\.(?:rb|pl|php|lua|[rR])$/.test(textOf(script) ?? ''),
    apply(run) {
      run.opaque(`${run.program} runs code that is not understood`);
      run.mentionIn(run.read(run.args[0] as Arg) ?? '');
    },
  },
];

/** Where the code is, if anywhere that can be read, and the arguments that it gets. `-` is standard input. */
interface Source {
  inline?: Arg;
  script?: Arg;
  args: readonly Arg[];
}

/** Python's options end at `-c` or `-m`, which an option table cannot express. */
function pythonSource(args: readonly Arg[]): Source {
  let at = 0;
  for (let word = textOf(args[at]); word !== undefined && /^-./.test(word); word = textOf(args[at])) {
    const [, mode, attached] = /^-[bBdEiIOPqRsSuvx]*([cmWX])(.*)$/s.exec(word) ?? [];
    const value = mode === undefined ? undefined : attached || args[++at];
    at++;
    if (mode === 'c' || mode === 'm') return { inline: mode === 'c' ? value : undefined, args: args.slice(at) };
  }
  return { script: args[at] ?? '-', args: args.slice(at + 1) };
}

function nodeSource(words: readonly Arg[]): Source {
  const options = parseOptions(words, NODE, { stopAtOperand: true, exact: true });
  const [script = '-', ...args] = options.operands;
  if (options.has('code')) return { inline: options.value('code'), args: options.operands };
  return { script: options.has('noScript') ? undefined : script, args };
}

/** Bun and Deno have other subcommands too, so only a word that looks like a script is taken for one. */
function runtimeSource(words: readonly Arg[]): Source | undefined {
  if (['-e', '--eval', 'eval'].includes(textOf(words[0]) ?? '')) return { inline: words[1], args: words.slice(2) };
  const at = words.findIndex((word) => !/^(?:run$|-)/.test(textOf(word) ?? ''));
  return /\.[cm]?[jt]sx?$/.test(textOf(words[at]) ?? '') ? { script: words[at], args: words.slice(at + 1) } : undefined;
}

function follow(run: Invocation, language: Language, { inline, script, args }: Source): void {
  run.opaque(`${run.program} runs code, of which only plain file operations are understood`);
  if (run.textOnly) return;
  const fromFile = script !== undefined && script !== '-';
  const text = script === undefined ? inline : fromFile ? run.read(script) : run.stdin();
  if (typeof text !== 'string') return;
  const code = { language, text: cleanText(text), args, file: fromFile ? run.resolve(script) : undefined };
  readCode(code, run);
  saveDatabasesIn(code.text, run);
}
