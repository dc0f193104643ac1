import { escapePattern } from '../../pattern.ts';
import { type Arg, baseName, isLiteral, join, textOf, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import { change } from '../effects.ts';
import { LIMITS } from '../limits.ts';
import { absolute, folderOf } from '../paths.ts';
import { parseOptions } from '../rules/options.ts';
import type { State } from '../state.ts';
import { concatenate, type Stream, streamOf, type Value } from '../stream.ts';
import { fileStream } from './redirects.ts';

type Printer = (args: readonly Arg[], state: State, context: Context) => Stream | undefined;

const MKTEMP = {
  folder: '-d --directory',
  parent: '-p= --tmpdir[=]',
  temporary: '-t',
  suffix: '--suffix=',
  other: '-q --quiet -u --dry-run',
};

/** Programs that scripts build names with. What they print is worked out here, without a question. */
const PRINTERS = new Map<string, Printer>(Object.entries({ basename, cat, date, dirname, mktemp, seq, uuidgen }));

export function printedBy(program: string, args: readonly Arg[], state: State, context: Context): Stream | undefined {
  return PRINTERS.get(program)?.(args, state, context);
}

function cat(args: readonly Arg[], state: State, context: Context): Stream | undefined {
  if (!args.every((arg) => isLiteral(arg) && !/^-./.test(arg))) return undefined;
  const files = args.length === 0 ? ['-'] : args;
  return concatenate(files.map((file) => (file === '-' ? state.input : fileStream(file, state, context))));
}

function basename(args: readonly Arg[]): Stream | undefined {
  const [path, suffix = '', ...more] = plainOperands(args);
  if (path === undefined || more.length > 0 || !isLiteral(suffix)) return undefined;
  const name = baseName(path) as Value;
  if (!isLiteral(name)) return streamOf(suffix === '' ? name : { ...name, pattern: '*' });
  return name === ''
    ? undefined
    : line(name !== suffix && name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : name);
}

function dirname(args: readonly Arg[]): Stream | undefined {
  const [path, ...more] = plainOperands(args);
  if (!isLiteral(path) || more.length > 0) return undefined;
  const names = path.split('/');
  const trimmed = (): void => {
    while (names.at(-1) === '') names.pop();
  };
  trimmed();
  names.pop();
  trimmed();
  return line(names.join('/') || (path.startsWith('/') ? '/' : '.'));
}

function seq(args: readonly Arg[]): Stream | undefined {
  if (args.length === 0 || args.length > 2 || !args.every((arg) => isLiteral(arg) && /^(?:0|[1-9]\d{0,8})$/.test(arg)))
    return undefined;
  const [first = 0, last = 0] = [1, ...args.map(Number)].slice(-2);
  if (last - first >= LIMITS.items) return streamOf(unknown('seq', { pattern: '[0-9]*' }));
  return last < first ? undefined : line(Array.from({ length: last - first + 1 }, (_, at) => first + at).join('\n'));
}

/** The time is different when the call runs, but its shape is not. */
function date(args: readonly Arg[]): Stream | undefined {
  const format = args
    .map(textOf)
    .find((arg) => arg?.startsWith('+'))
    ?.slice(1);
  if (format === undefined || /\s/.test(format)) return streamOf(unknown('date'));
  const pieces = format.match(/%-?.|[^%]+/g) ?? [];
  const shapes = pieces.map((piece) => {
    if (!piece.startsWith('%')) return escapePattern(piece);
    return /[CdFGgHIjMmNRSsTUuVWwYy3]$/.test(piece) ? '[0-9]*' : /[AaBbhpZz]$/.test(piece) ? '?*' : undefined;
  });
  if (shapes.includes(undefined) || /%\d/.test(format)) return streamOf(unknown('date'));
  const pattern = shapes.join('').replace(/(?:\[0-9\]\*)+/g, '[0-9]*');
  return streamOf(unknown('date', { prefix: format.split('%', 1)[0], pattern, single: true }));
}

function uuidgen(): Stream {
  const pattern = [8, 4, 4, 4, 12].map((length) => '?'.repeat(length)).join('-');
  return streamOf(unknown('uuidgen', { pattern, single: true }));
}

/** `mktemp` prints an unknown name that did not exist before the call, so nothing in it needs saving. */
function mktemp(args: readonly Arg[], state: State, context: Context): Stream | undefined {
  const options = parseOptions(args, MKTEMP);
  if (options.unknown.length > 0 || options.uncertain) return undefined;
  const [template] = options.operands;
  const temporary = template === undefined || options.has('temporary') || options.has('parent');
  const parent = options.value('parent') ?? (temporary ? '/tmp' : folderOf(textOf(template) ?? '/tmp/') || '.');
  const path = `${textOf(parent) ?? '/tmp'}/tmp.${context.disk.freshName()}${textOf(options.value('suffix')) ?? ''}`;
  const placed = isLiteral(absolute(path, state.cwd)) ? path : join('/tmp/', baseName(path));
  const leaves = options.has('folder') ? 'folder' : { text: '' };
  change(placed, { cause: 'mktemp', cwd: state.cwd, leaves }, context);
  return line(placed as string);
}

function plainOperands(args: readonly Arg[]): readonly Arg[] {
  return args[0] === '--' ? args.slice(1) : args.some((arg) => textOf(arg)?.startsWith('-')) ? [] : args;
}

function line(text: string): Stream {
  return streamOf(`${text}\n`);
}
