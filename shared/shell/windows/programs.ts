// A Windows program gets one line of text, which each caller builds and each program splits in its own way.
import { type Arg, isLiteral, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import { setOf } from '../rules/reader.ts';
import { runProgram } from '../run/programs.ts';
import type { State } from '../state.ts';
import { type Stream, unknownStream, type Value } from '../stream.ts';
import { exported } from '../variables.ts';
import { Files } from './files.ts';
import { fromWindows } from './paths.ts';

/** Stands for text that is not known, in a command line. */
export const UNKNOWN_TEXT = '\ufdd3';

const READERS = setOf('findstr find where fc tasklist whoami systeminfo tree more');
/** Programs whose rules read Windows' paths and switches themselves. */
const NATIVE = /^(?:robocopy|xcopy|pwsh|powershell)$/;

/** A word of a command line, of which only the start may be known. */
export function wordOf(text: string): Value {
  const known = text.indexOf(UNKNOWN_TEXT);
  return known < 0 ? text : unknown(text.replaceAll(UNKNOWN_TEXT, '…'), { prefix: text.slice(0, known), single: true });
}

export function lineText(word: Arg): string {
  return isLiteral(word) ? word : (word.kind === 'unknown' ? word.prefix : '') + UNKNOWN_TEXT;
}

/** The line that WSL and Git Bash build: a quote inside a word gets a backslash, which means nothing to cmd. */
export function escapedLine(words: readonly Arg[]): string {
  const escaped = (text: string): string =>
    `"${text.replace(/(?<!\\)(\\*)("|$)/g, (_, run, end) => run + run + (end && '\\"'))}"`;
  return words
    .map(lineText)
    .map((text) => (/[\s"]|^$/.test(text) ? escaped(text) : text))
    .join(' ');
}

/** The words that the C runtime and .NET make of a line. */
export function splitLine(line: string): Value[] {
  const words: string[] = [];
  let [quoted, open] = [false, false];
  for (const [piece] of line.matchAll(/\\+"?|""?|\s+|[^\\"\s]+/g)) {
    const slashes = piece.endsWith('"') ? piece.indexOf('"') : -1;
    const separates: boolean = !quoted && /^\s/.test(piece);
    const isLiteralQuote = slashes % 2 === 1 || (quoted && piece === '""');
    if (slashes >= 0 && !isLiteralQuote && piece !== '""') quoted = !quoted;
    const text = slashes < 0 ? piece : '\\'.repeat(slashes >> 1) + (isLiteralQuote ? '"' : '');
    if (!separates) words.push((open ? (words.pop() as string) : '') + text);
    open = !separates;
  }
  return words.map(wordOf);
}

/** A variable of a Windows program. Under WSL those are not the hook's. */
export function windowsVariable(name: string, state: State, context: Context): Value | null {
  const key = name.toUpperCase();
  const value = exported(key, state, context);
  if (state.variables.has(key)) return value;
  context.findings.guesses.add(`a Windows program may have another value for ${key} than the hook`);
  return typeof value === 'string' ? value : unknown(`%${name}%`, { single: true });
}

/** Follows a program that is started on Windows, by the rules for the program of that name. */
export function runWindowsProgram(spelled: string, args: readonly Value[], state: State, context: Context): Stream {
  const files = new Files(spelled, state, context);
  const name = /[\\/]/.test(spelled)
    ? fromWindows(spelled, files)
    : spelled.toLowerCase().replace(/\.(?:exe|com|cmd)$/, '');
  if (!isLiteral(name)) return runProgram([name, ...args], state, context);
  // Git for Windows brings another `find`, whose options start with a dash.
  if (READERS.has(name) && !args.some((arg) => /^[-\ufdd3]/.test(lineText(arg)))) return unknownStream(name);
  if (NATIVE.test(name)) return runProgram([`${name}.exe`, ...args], state, context);
  if (/^(?:format|diskpart)$/.test(name))
    context.findings.gap({
      code: 'unsupported',
      message: `${name} changes a disk, which cannot be saved`,
      blocking: name === 'format',
    });
  const texts = args.map(lineText);
  if (texts.some((text) => /^\/[a-z?+]+(?::|$)/i.test(text)))
    files.opaque(`${name} is given a switch of Windows`, args);
  const isPath = (text: string): boolean =>
    /^[a-z]:[\\/]|^[^"*?<>|:\n-][^"<>|:\n]*$/i.test(text) && /\\|^.:/.test(text);
  const words = args.map((arg, at) => (isPath(texts[at] as string) ? fromWindows(arg, files) : arg));
  if (texts.some((text) => /["*?]|^-.*\\/.test(text)))
    context.findings.guesses.add(`${name} may read its arguments in another way on Windows`);
  return runProgram([name, ...words], state, context);
}
