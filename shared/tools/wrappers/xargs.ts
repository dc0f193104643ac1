import { type Arg, isLiteral, join, textOf, unknown } from '../../shell/arg.ts';
import { LIMITS } from '../../shell/limits.ts';
import { understood } from '../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../shell/rules/options.ts';
import type { Rule } from '../../shell/rules/rule.ts';

const OPTIONS = {
  nulls: '-0 --null',
  delimiter: '-d= --delimiter=',
  file: '-a= --arg-file=',
  replace: '-I= -i[=] --replace[=]',
  insert: '-J=',
  count: '-n= --max-args=',
  lines: '-L= -l[=] --max-lines[=]',
  skipEmpty: '-r --no-run-if-empty',
  other:
    '-P= --max-procs= -s= --max-chars= -t --verbose -x --exit -p --interactive -o --open-tty -E= -e[=] --eof[=] -R= -S=',
};

type Given = Options<keyof typeof OPTIONS>;

const DELIMITERS: Readonly<Record<string, string>> = { '\\n': '\n', '\\t': '\t', '\\0': '\0' };
const WORD = /(?:"[^"\n]*"|'[^'\n]*'|\\.|[^ \t\n"'\\])+/gs;

export const xargs: Rule = {
  programs: ['xargs', 'gxargs'],
  apply(run) {
    const options = parseOptions(run.args, OPTIONS, { stopAtOperand: true });
    const marker = options.value('replace') ?? options.value('insert') ?? '{}';
    if (!understood(run, isLiteral(marker) ? options.unknown : ['with a marker that is not known'])) return;
    const command = options.operands.length > 0 ? options.operands : ['echo'];
    const file = options.value('file');
    const input = file === undefined ? run.input() : (run.read(file) ?? unknown('a list in a file'));
    const nested = file === undefined ? { stdin: '' } : {};
    const batches = isLiteral(input) ? batchesOf(input, options) : undefined;
    const bounds = isLiteral(input) || input.kind === 'glob' ? {} : { within: input.within };
    const any = unknown('what xargs reads', { ...bounds, single: options.has('replace') });
    for (const batch of batches ?? [[any]]) {
      run.exec(withItems(command, batch, marker as string, options), {
        ...nested,
        maybe: batches?.length !== 1,
        transparent: batches?.length === 1,
      });
    }
  },
};

/** A word with every `marker` in it replaced, as by `xargs -I` and `find -exec`. */
export function substituted(word: Arg, marker: string, item: Arg): Arg {
  if (!isLiteral(word)) return word.pattern?.includes(marker) ? unknown(word.pattern) : word;
  return join(...word.split(marker).flatMap((text, at) => (at === 0 ? [text] : [item, text])));
}

function withItems(command: readonly Arg[], items: readonly Arg[], marker: string, options: Given): Arg[] {
  if (options.has('replace')) return command.map((word) => substituted(word, marker, items[0] as Arg));
  const at = options.has('insert') ? command.indexOf(marker) : -1;
  return at < 0 ? [...command, ...items] : [...command.slice(0, at), ...items, ...command.slice(at + 1)];
}

/** The items of each run, or `undefined` if they cannot be told. */
function batchesOf(text: string, options: Given): string[][] | undefined {
  const lines = linesOf(text, options);
  if (!lines) return undefined;
  const items = lines.flat();
  // With no items, GNU xargs still runs the command once.
  if (items.length === 0) return options.has('skipEmpty') || options.has('replace') ? [] : [[]];
  const byLine = options.has('lines') && !options.has('replace');
  const limit = options.has('replace') ? '1' : byLine ? (options.value('lines') ?? '1') : options.value('count');
  const size = limit === undefined ? items.length : Number(textOf(limit));
  const units = byLine ? lines : items.map((item) => [item]);
  const count = Math.ceil(units.length / size);
  if (!(size > 0) || count > LIMITS.items || items.length > 10 * LIMITS.items) return undefined;
  return Array.from({ length: count }, (_, at) => units.slice(at * size, (at + 1) * size).flat());
}

function linesOf(text: string, options: Given): string[][] | undefined {
  if (options.has('nulls') || options.has('delimiter')) {
    const spelled = options.has('nulls') ? '\0' : textOf(options.value('delimiter'));
    const delimiter = spelled?.length === 1 ? spelled : DELIMITERS[spelled ?? ''];
    if (delimiter === undefined) return undefined;
    const items = text.split(delimiter);
    return (items.at(-1) === '' ? items.slice(0, -1) : items).map((item) => [item]);
  }
  const unquoted = (word: string): string => word.replace(/"([^"]*)"|'([^']*)'|\\(.)/gs, '$1$2$3');
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  if (lines.some((line) => line.endsWith('\\') || line.includes('\0'))) return undefined;
  return lines.map((line) => (options.has('replace') ? [line.trimStart()] : (line.match(WORD) ?? [])).map(unquoted));
}
