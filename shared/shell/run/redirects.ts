import type { Redirect, Redirection } from 'unbash';
import { type Arg, isLiteral, join, show, textOf } from '../arg.ts';
import { type Context, doubt, isLocal } from '../context.ts';
import type { Text } from '../disk.ts';
import { change, isSink, writtenText } from '../effects.ts';
import { expandValue } from '../expand/values.ts';
import { expandHereDoc, expandWord } from '../expand/words.ts';
import { absolute } from '../paths.ts';
import { NUMBER, print, type State } from '../state.ts';
import { concatenate, EMPTY, lazyStream, type Stream, streamOf, streamOfPrinted, unknownStream } from '../stream.ts';
import { assign } from '../variables.ts';
import type { Outcome } from './outcome.ts';
import { substituteProcess } from './shells.ts';

/** Where standard output goes instead: nowhere that matters, somewhere unknown, or into a file. */
type Diversion = 'away' | 'unknown' | Written;

interface Written {
  path: string;
  /** What is appended to. */
  before?: Text;
}

const NETWORK = /^\/dev\/(?:tcp|udp)\//;

/** Opens a command's redirections, follows it, and closes them again. */
export function withRedirects(
  redirects: readonly Redirection[],
  state: State,
  context: Context,
  run: (context: Context) => Outcome,
): Outcome {
  if (redirects.length === 0) return run(context);
  const { input, printed } = state;
  const diversion = openRedirects(redirects, state, context);
  const ownInput = state.input !== input;
  if (diversion) state.printed = undefined;
  const outputs = new Set<State['printed']>();
  // In zsh, a redirection adds to a pipe and does not replace it.
  const tees = context.stage?.redirects === redirects && context.stage.feeds;
  const outcome = run(diversion ? { ...context, captured: tees || typeof diversion === 'object' } : context).edited(
    (end) => {
      if (ownInput) end.input = input;
      if (!diversion) return;
      outputs.add(end.printed);
      const output = end.printed;
      end.printed = printed;
      if (tees) print(end, context, streamOfPrinted(output));
      if (diversion === 'unknown') print(end, context, unknownStream('output sent to another descriptor'));
    },
  );
  if (typeof diversion === 'object' && outputs.size === 1)
    remember(diversion, streamOfPrinted([...outputs][0]), context);
  // A redirection that cannot be opened makes even a command that always succeeds fail.
  if (outcome.exits.includes('failed') || !redirects.some(opensFile)) return outcome;
  const ok = outcome.take('ok');
  return outcome.add('ok', ok).add('failed', ok);
}

/**
 * Records what opening the redirections changes, sets the state's input, and returns where output is diverted, if it
 * is.
 */
export function openRedirects(
  redirects: readonly Redirection[],
  state: State,
  context: Context,
): Diversion | undefined {
  let diversion: Diversion | undefined;
  let fed = context.stage?.redirects === redirects && context.stage.fed;
  for (const redirect of redirects) {
    const { descriptor, operator } = redirect;
    if (descriptor?.type === 'FileDescriptorVariable') assign(descriptor.name, NUMBER, state, context);
    const usual = operator.startsWith('<') ? 0 : 1;
    const number = descriptor ? (descriptor.type === 'FileDescriptor' ? descriptor.value : undefined) : usual;
    const { reads, writes } = open(redirect, state, context);
    if (number === 0) {
      state.input = concatenate([fed ? state.input : EMPTY, reads ?? unknownStream('redirected input')]);
      // zsh reads all of a command's inputs, one after another.
      fed = context.dialect === 'zsh';
    }
    if (number === 1) diversion = writes ?? 'unknown';
  }
  return diversion;
}

/** A file as a stream, as it is at this point of the call. */
export function fileStream(path: Arg, state: State, context: Context): Stream {
  const whole = absolute(path, state.cwd);
  if (whole === '/dev/null') return EMPTY;
  if (whole === '/dev/stdin') return state.input;
  if (!isLiteral(whole) || !isLocal(context.door) || /^\/(?:dev\/(?!shm\/)|proc\/)/.test(whole))
    return unknownStream(show(path));
  const text = context.disk.text(whole);
  const content = (): string | undefined => {
    const found = text();
    // An opaque command may have made it.
    return found === null ? (context.findings.doubts.size > 0 ? undefined : '') : found;
  };
  return lazyStream(show(path), content, { file: whole, within: context.disk.leftAt(whole)?.within });
}

function opensFile(redirect: Redirection): boolean {
  return redirect.type === 'Redirect' && !/^(?:\d|\/dev\/null)$/.test(redirect.target?.text ?? '');
}

function open(redirect: Redirection, state: State, context: Context): { reads?: Stream; writes?: Diversion } {
  if (redirect.type === 'HereDoc') return { reads: streamOf(expandHereDoc(redirect, state, context)) };
  if (!redirect.target) return {};
  if (redirect.type === 'HereString') {
    const value = expandValue(redirect.target, state, context);
    return { reads: streamOf(isLiteral(value) ? `${value}\n` : value) };
  }
  const [part, ...more] = redirect.target.parts ?? [];
  if (part?.type === 'ProcessSubstitution' && more.length === 0)
    return { reads: substituteProcess(part, state, context) };
  // With several words bash refuses, and zsh opens them all.
  const opened = expandWord(redirect.target, state, context).map((target) =>
    openPath(redirect, target, state, context),
  );
  return opened.length === 1 ? (opened[0] ?? {}) : {};
}

function openPath(
  { operator }: Redirect,
  target: Arg,
  state: State,
  context: Context,
): { reads?: Stream; writes?: Diversion } {
  const text = textOf(target);
  if (operator === '<&') return {};
  if (operator === '>&' && (target === NUMBER || /^(?:\d+-?|-)$/.test(text ?? ''))) {
    return { writes: text === '2' || text === '-' ? 'away' : 'unknown' };
  }
  if (NETWORK.test(isLiteral(target) ? target : show(target))) {
    doubt(context, 'a redirection opens a network connection');
    return {};
  }
  if (operator === '<') return { reads: fileStream(target, state, context) };
  if (isSink(target)) return { writes: text === '/dev/null' || text === '/dev/stderr' ? 'away' : 'unknown' };

  const path = absolute(target, state.cwd);
  const tracked = isLiteral(path) && isLocal(context.door) && operator !== '<>';
  const before = tracked && operator.endsWith('>>') ? context.disk.text(path) : undefined;
  change(target, { cause: `the redirection ${operator}`, cwd: state.cwd, follow: true }, context);
  return { writes: tracked ? { path, before } : 'away' };
}

function remember({ path, before }: Written, output: Stream, context: Context): void {
  const whole = lazyStream(path, () => {
    const start = before ? before() : '';
    return start === undefined ? undefined : textOf(join(start ?? '', output.value()));
  });
  const within = before ? undefined : output.within;
  context.disk.record(path, { ...writtenText(() => textOf(whole.value()), context), within });
}
