// cmd, from Microsoft's documentation. It expands the variables of a whole line first, and only then splits it.
import { matchAt, withoutMark } from '../../format/text.ts';
import { baseName, isLiteral, textOf, unknown } from '../arg.ts';
import { type Context, deeper, doubt, perhaps } from '../context.ts';
import { LIMITS } from '../limits.ts';
import { folderOf } from '../paths.ts';
import { distinct, type State } from '../state.ts';
import { CALLS_INPUT, EMPTY, type Stream, unknownStream } from '../stream.ts';
import { define } from '../variables.ts';
import { CMD_BUILTINS, operandsOf } from './cmd-builtins.ts';
import { Files } from './files.ts';
import { driveOf } from './paths.ts';
import { lineText, runWindowsProgram, splitLine, UNKNOWN_TEXT, windowsVariable, wordOf } from './programs.ts';

const WORD = String.raw`(?:"[^"]*"|[^\s"&|<>=()])+`;
const CONDITION = new RegExp(
  String.raw`if\s+(?:/i\s+)?(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+${WORD}|${WORD}(?:\s*==\s*|\s+(?:equ|neq|[lg]eq|lss|gtr)\s+)${WORD})|else\b|\(`,
  'iy',
);
const PIECE =
  /"[^"\n]*"?|\^.?|(?<!\S)\d(?=[<>])|(?:>>?|<)(?:&\d|[ \t]*(?:"[^"\n]*"?|[^\s"&|<>)])*)|&&?|\|\|?|[^"^<>&|)\n\d]+|./sy;
const FOR = /\bfor\s+([^()\n]{0,255}?)%([a-z])\s+in\s*\(([^()]*)\)\s*do\b/i;
const SOMEWHERE = unknown('a folder that is known only when the call runs', { single: true });

interface Command {
  text: string;
  redirects: string[];
  /** No condition or operator before it can keep it from running in this shell. */
  sure: boolean;
  piped: boolean;
}

/** Follows `cmd`, given the rest of its command line. */
export function runCmd(line: string, state: State, context: Context): Stream {
  const inner = deeper({ ...context, dialect: 'cmd' }, 'cmd');
  const [, rest] = /^(?:\s*\/\/?(?:[adqsu]|[efvt]:\w+))*\s*\/\/?[ckr]\s*(.*)$/is.exec(line) ?? [];
  const text =
    rest?.replace(/^"(.*)"/s, '$1') ?? (state.input === CALLS_INPUT ? undefined : textOf(state.input.value()));
  Object.assign(context.findings, { guessed: true, reachesOut: true });
  if (isLiteral(state.cwd) && !driveOf(state.cwd))
    context.findings.guesses.add('cmd starts in another folder if this one is on no drive');
  if (text === undefined) doubt(context, 'cmd runs commands whose text is not known');
  else if (inner) runLines(text, [{ ...state, parameters: [], folderStack: [] }], inner);
  return unknownStream('cmd');
}

/** Follows a program or batch file that cmd or Windows PowerShell starts with this line. */
export function runWithLine(name: string, line: string, state: State, context: Context): Stream {
  if (/(?:^|[\\/])cmd(?:\.exe)?$/i.test(name)) return runCmd(line, state, context);
  if (!runBatchFile(name, line, state, context)) return runWindowsProgram(name, splitLine(line), state, context);
  return unknownStream(name);
}

function runBatchFile(name: string, line: string, state: State, context: Context): readonly State[] | undefined {
  const path = /\.(?:bat|cmd)$/i.test(name) ? new Files(name, state, context).place(name) : undefined;
  const text = isLiteral(path) && context.door.length === 0 ? context.disk.text(path)() : undefined;
  const inner = typeof text === 'string' && deeper({ ...context, dialect: 'cmd', origin: 'script' }, name);
  if (!inner) return undefined;
  const parameters = [path as string, ...(line.match(/(?:"[^"]*"?|[^\s",;=])+/g) ?? [])];
  const ends = runLines(withoutMark(text), [{ ...state, parameters }], inner);
  // `setlocal` may have put everything back.
  return distinct([state, ...ends.map((end) => ({ ...end, parameters: state.parameters }))]);
}

function runLines(text: string, from: readonly State[], context: Context): readonly State[] {
  context.budget.spend(text.length / 16);
  let [states, pending, depth] = [from, '', 0];
  const lines = text.replace(/\^\r?\n/g, '').split(/\r?\n/);
  for (const [at, line] of lines.entries()) {
    if (!/^[\s@]*(?::|rem\b)/i.test(line)) {
      // A block in parentheses is read as one line.
      depth += Number(line.trimEnd().endsWith('(')) - Number(depth > 0 && line.trimStart().startsWith(')'));
      pending += `${line}\n`;
    }
    if (depth > 0 && at < lines.length - 1) continue;
    states = distinct(states.flatMap((state) => runLine(expanded(pending, state, context), state, context)));
    pending = '';
  }
  return states;
}

function expanded(line: string, state: State, context: Context): string {
  const inBatch = state.parameters.length > 0;
  const pattern = inBatch ? /%(?:%|\*|(~[a-z]*)?\d|[^%\n]+%)|!\w+!/gi : /%[\w()]+(?::[^%\n]*)?%|!\w+!/g;
  return line.replace(pattern, (spelled) => {
    const [, name] = /^%([\w()]+)%$/.exec(spelled) ?? [];
    const [, modifiers, position] = /^%(~[a-z]*)?(\d)$/i.exec(spelled) ?? [];
    const parameter = lineText(state.parameters[Number(position)] ?? '');
    context.budget.spend(1);
    if (spelled === '%%') return '%';
    if (spelled.toLowerCase() === '%~dp0') return folderOf(parameter);
    if (position)
      return modifiers === undefined ? parameter : modifiers === '~' ? parameter.replaceAll('"', '') : UNKNOWN_TEXT;
    if (name?.toLowerCase() === 'cd') return lineText(state.cwd);
    const value = name ? lineText(windowsVariable(name, state, context) ?? (inBatch ? '' : spelled)) : UNKNOWN_TEXT;
    return value.length > LIMITS.path ? UNKNOWN_TEXT : value;
  });
}

function runLine(line: string, state: State, context: Context): readonly State[] {
  context.budget.spend(line.length / 16);
  const [head, options = '', letter, set = ''] = FOR.exec(line) ?? [];
  if (head) {
    // Each word stands in for its matches, which is right for most bodies and not for all.
    doubt(context, 'a for loop of cmd is followed only in part');
    const root = /\/r\s*("[^"]*"|[^\s/]*)/i.exec(options)?.[1]?.replaceAll('"', '');
    const words = /\/[fl]/i.test(options)
      ? [UNKNOWN_TEXT]
      : root === undefined
        ? operandsOf(set).words.map(lineText)
        : [`${root || '.'}\\${UNKNOWN_TEXT}`];
    const variable = new RegExp(`%(~[a-z]{0,8})?${letter}`, 'g');
    const body = (word: string): string =>
      line
        .replace(head, 'if defined x ')
        .replace(variable, (_, modifiers = '~') => (/^~f?$/.test(modifiers) ? word : UNKNOWN_TEXT));
    return distinct([state, ...words.flatMap((word) => runLine(body(word), state, context))]);
  }
  let states: readonly State[] = [state];
  for (const command of commandsOf(line)) {
    const before = states;
    const run = (inner: Context): State[] => before.flatMap((each) => runCommand(command, each, inner));
    states = distinct(command.sure ? run(context) : [...before, ...perhaps(context, run)]);
  }
  return states;
}

function commandsOf(line: string): Command[] {
  const commands: Command[] = [];
  let [sure, piped, depth] = [true, false, 0];
  for (let at = 0; at < line.length; ) {
    at += matchAt(/[\s@;,]*/y, line, at)?.length ?? 0;
    const condition = matchAt(CONDITION, line, at);
    if (condition) {
      [at, sure, depth] = [at + condition.length, false, depth + Number(condition === '(')];
      continue;
    }
    const command: Command = { text: '', redirects: [], sure, piped };
    for (let piece = matchAt(PIECE, line, at); piece; piece = matchAt(PIECE, line, at)) {
      at += piece.length;
      if (/^[&|\n]/.test(piece) || (piece === ')' && depth > 0)) {
        [piped, depth] = [piece === '|', depth - Number(piece === ')')];
        sure &&= piece === '&';
        command.sure &&= !piped;
        break;
      }
      if (/^[<>]/.test(piece)) command.redirects.push(piece);
      else if (!matchAt(/(?<=(?<!\S)\d)[<>]/y, line, at)) command.text += piece.replace(/^\^/, '');
    }
    commands.push(command);
  }
  return commands;
}

function runCommand({ text, redirects, piped }: Command, before: State, context: Context): readonly State[] {
  const isFed = piped || redirects.some((redirect) => redirect.startsWith('<'));
  const state = { ...before, input: isFed ? unknownStream('redirected input') : before.input };
  const [, word = '', rest = ''] =
    /^\s*(?:call\s+)?((?:echo|cd)(?=[.\\(:])|"[^"]*"?|\/\S*|[^\s/,;=]*)(.*)$/is.exec(text) ?? [];
  const name = word.replaceAll('"', '').toLowerCase();
  const files = new Files(name, state, context);
  context.budget.spend(1);
  for (const redirect of redirects.filter((each) => /^>+[^&>]/.test(each)))
    new Files('the redirection >', state, context).write(files.place(wordOf(redirect.replace(/^>+\s*|"/g, ''))));

  const builtin = CMD_BUILTINS.get(name);
  const [top = SOMEWHERE, ...folderStack] = state.folderStack;
  if (builtin) builtin(operandsOf(rest), files);
  else if (/^(?:cd|chdir|pushd)$/.test(name)) return enter(rest, files, before);
  else if (name === 'popd')
    return [{ ...before, cwd: top, folderStack }, ...(state.folderStack.length > 0 ? [] : [before])];
  else if (name === 'set') return [assigned(rest, { ...before }, context)];
  else if (/^[a-z]:$/.test(name)) return [{ ...before, cwd: SOMEWHERE }];
  else if (/^(?:goto|endlocal|shift|if|for|start|:.*)$/.test(name) || name.includes(UNKNOWN_TEXT))
    files.opaque(
      `${baseName(wordOf(name)) === name ? name : 'a command'} of cmd is not followed`,
      operandsOf(rest).words,
    );
  else if (name !== 'rem' && text.trim() !== '') {
    const spelled = word.replaceAll('"', '');
    const ends = runBatchFile(spelled, rest, before, context);
    if (ends) return ends;
    runWithLine(spelled, rest, { ...state, input: state.input === CALLS_INPUT ? EMPTY : state.input }, context);
  }
  return [before];
}

/** `cd` takes the rest of its line for one path. Without `/d`, it does not go to another drive. */
function enter(rest: string, files: Files, state: State): State[] {
  const spelled = rest
    .replace(/^\s*\/d\b/i, '')
    .replaceAll('"', '')
    .trim();
  if (spelled === '') return [state];
  const cwd = /[*?]/.test(spelled) ? SOMEWHERE : files.place(wordOf(spelled));
  const pushes = files.cause === 'pushd';
  const reaches = pushes || /^\s*\/d\b/i.test(rest) || driveOf(lineText(cwd)) === driveOf(lineText(state.cwd));
  const moved = { ...state, cwd, folderStack: pushes ? [state.cwd, ...state.folderStack] : state.folderStack };
  return reaches && files.kindOf(cwd) === 'folder' ? [moved] : [moved, state];
}

function assigned(rest: string, state: State, context: Context): State {
  const [, asks, setting = ''] = /^\s*(\/[ap]\s*)?(.*)$/is.exec(rest) ?? [];
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(setting.replace(/^"(.*)".*/s, '$1')) ?? [];
  const entry = { value: asks ? unknown(`%${name}%`, { single: true }) : wordOf(value ?? '') || null, exported: true };
  if (name) define(name.toUpperCase(), entry, state, context);
  return state;
}
