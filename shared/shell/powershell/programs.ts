import { escapePattern } from '../../pattern.ts';
import { type Arg, glob, isLiteral, join, textOf, unknown } from '../arg.ts';
import { LIMITS } from '../limits.ts';
import { runProgram } from '../run/programs.ts';
import { lazyStream, type Stream, type Value } from '../stream.ts';
import { runWithLine } from '../windows/cmd.ts';
import type { Files } from '../windows/files.ts';
import { fromWindows, wildcardPattern } from '../windows/paths.ts';
import { lineText } from '../windows/programs.ts';
import { type Argument, splatted } from './parameters.ts';
import type { Session } from './session.ts';
import {
  ANY,
  arrayOf,
  either,
  elementsOf,
  is,
  isText,
  lazy,
  literalOf,
  optionsOf,
  type PsValue,
  sequence,
  some,
  summaryOf,
  textsOf,
} from './values.ts';

const MOST_LINES = 16;

/** Follows a program that PowerShell starts, with each command line that it may get. */
export function runNative(
  name: string,
  args: readonly Argument[],
  input: PsValue | undefined,
  session: Session,
): PsValue {
  const isWindows = session.onWindows || /(?:^cmd|\.exe|\.bat|\.cmd)$/i.test(name);
  return session.inFolders(name, (files) => {
    const state = input === undefined ? files.state : { ...files.state, input: streamOfValue(input) };
    const context = { ...files.context, captured: true };
    let lines: Arg[][] = [[]];
    for (const arg of args.flatMap(splatted)) {
      const ways = wordsOf(arg, isWindows ? undefined : files, session);
      const kept = lines.length * ways.length > MOST_LINES ? [[ANY]] : ways;
      if (kept.length > 1) lines = lines.flatMap((line) => kept.map((words) => [...line, ...words]));
      else for (const line of lines) line.push(...(kept[0] ?? []));
    }
    const outputs = lines.map((words) => {
      if (!isWindows) return runProgram([fromWindows(name, files, false), ...words], state, context);
      if (!words.every(isLiteral)) session.doubt(`an argument of ${name} is known only when it runs`);
      return runWithLine(name, words.map(legacyWord).join(' '), state, { ...context, dialect: 'powershell' });
    });
    return either(outputs.map((stream) => linesOf(stream)));
  });
}

/** Text as PowerShell takes it in: an object for each line. */
export function linesOf(stream: Stream): PsValue {
  const compute = (): PsValue => {
    const text = stream.value();
    if (!isLiteral(text)) return text.single ? text : some(arrayOf([{ ...text, single: true }]));
    return sequence([arrayOf(text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/))]);
  };
  return lazy(compute, true, stream);
}

/** `~` is the home folder for a cmdlet, and in a program's unquoted argument. */
export function withHome(path: Value, session: Session): Value {
  return isLiteral(path) && /^~(?:[\\/]|$)/.test(path) ? (join(session.home, path.slice(1)) as Value) : path;
}

/** Windows PowerShell, and every PowerShell before cmd, quotes a word with a space and escapes nothing in it. */
function legacyWord(word: Arg): string {
  const text = lineText(word);
  return /\s/.test(text.replace(/"[^"]*"?/g, '')) ? `"${text}"` : text;
}

function streamOfValue(value: PsValue): Stream {
  if (is(value, 'lazy') && value.stream) return value.stream;
  return lazyStream('piped objects', () => {
    const { items, exact } = elementsOf(value);
    const lines = items.map((item) => (optionsOf(item).every(isText) ? literalOf(item) : undefined));
    return exact && !lines.includes(undefined) ? lines.map((line) => `${line}\n`).join('') : undefined;
  });
}

/** Each list of words that an argument may give. With `files`, wildcards are expanded, as they are outside Windows. */
function wordsOf(arg: Argument, files: Files | undefined, session: Session): Arg[][] {
  const { form, parameter, joined: value = arg.value } = arg;
  if (value === undefined) return [[parameter as string]];
  if (parameter === '@') return [[ANY]];
  if (form === 'verbatim' && (files || /%/.test(String(value))))
    session.doubt('the text after --% is followed only in part');
  if (form === 'verbatim') return [String(value).split(' ')];
  const expand = (text: Value): Arg[] =>
    parameter ? [join(parameter, text)] : files && form === 'bare' ? globbed(withHome(text, session), files) : [text];
  return optionsOf(value).flatMap((option): Arg[][] => {
    if (option === null) return [parameter ? [parameter] : []];
    if (is(option, 'unknown') && !option.single) return [[option]];
    if (!is(option, 'list')) return textsOf(option).map(expand);
    const texts = option.items.filter((item) => item !== null).map(textsOf);
    if (option.exact && !parameter && texts.every(({ length }) => length === 1)) return [texts.flat().flatMap(expand)];
    return [[{ ...(textsOf(summaryOf(option.items))[0] as Exclude<Value, string>), single: false }]];
  });
}

/** A word that matches nothing is passed on as it is. A hidden name never matches. */
function globbed(word: Value, files: Files): Arg[] {
  if (!isLiteral(word))
    return [
      /[*?[]/.test(word.source) && !word.within
        ? unknown(word.source, { prefix: word.prefix.replace(/[*?[].*/s, '') })
        : word,
    ];
  if (!/[*?[]/.test(word) || /^-|:\/\//.test(word) || word.length > LIMITS.path) return [word];
  const names = word.split(/[\\/]/);
  const found = files.expand(files.place(word), wildcardPattern).map(textOf);
  if (!found.every(isLiteral))
    return [glob(names.map((name) => wildcardPattern(name) ?? escapePattern(name)).join('/'))];
  const start = word.startsWith('/') ? undefined : `${files.cwd}/`;
  const spelled = found.map((path) => (start && path.startsWith(start) ? path.slice(start.length) : path));
  const shown = spelled.filter((path) => !/(?:^|\/)\.[^/]*$/.test(path));
  return shown.length > 0 ? shown : [word];
}
