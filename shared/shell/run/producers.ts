import { type Arg, isLiteral, prefixOf, textOf } from '../arg.ts';
import type { Context } from '../context.ts';
import { absolute, folderOf } from '../paths.ts';
import { commandLine, quote, quotePattern } from '../quote.ts';
import type { State } from '../state.ts';
import { CALLS_INPUT, EMPTY, lazyStream, type Stream } from '../stream.ts';
import { followsLinks, listedBy, readsInput, sourcesOf } from './listers.ts';

const LONGEST_COMMAND = 1 << 16;

type Producer = ReturnType<NonNullable<Stream['producer']>>;

/** What a program prints. If it only reads, and nothing that it reads has changed, the client can run it and tell. */
export function producedBy(program: string, args: readonly Arg[], state: State, context: Context): Stream {
  const { cwd, input } = state;
  const place = (path: Arg): string | undefined => {
    const whole = absolute(path, cwd);
    return isLiteral(whole) ? whole : whole.kind === 'glob' ? folderOf(prefixOf(whole)) : undefined;
  };
  const listed = listedBy(program, args);
  const roots = listed === 'input' ? input.within : listed?.map(place);
  const within = roots?.every(isLiteral) ? roots : undefined;
  const stale = sourcesOf(program, args).some((source) =>
    context.disk.touched(context.disk.consulted(place(source) ?? '/')),
  );
  const own = stale ? undefined : standalone([program, ...args], state, context);
  const producer = (): Producer =>
    own && (input === EMPTY || input === CALLS_INPUT || !readsInput(program, args) ? own : fedBy(input, own));
  const command = own && args.every(isLiteral) ? { argv: [program, ...args], cwd: own.cwd } : undefined;
  const text = (): string | undefined => {
    const printed = ask(producer, context);
    if (printed === undefined && within && followsLinks(program, args))
      context.findings.guesses.add(`${program} follows links, which may lead out of its folders`);
    return printed;
  };
  return lazyStream(program, text, { producer, within, command });
}

/** What a command printed before the call, whatever has happened since. */
export function outputBefore(argv: readonly Arg[], state: State, context: Context): string | undefined {
  return ask(() => standalone(argv, state, context), context);
}

function ask(producer: () => Producer, { interpreter, inquiry, budget }: Context): string | undefined {
  const { command, cwd } = (!inquiry.mute && producer()) || {};
  if (command === undefined || cwd === undefined) return undefined;
  budget.spend(command.length / 8);
  return interpreter.canProduce(command) ? (inquiry.ask({ kind: 'output', command, cwd }) ?? undefined) : undefined;
}

/** The command with its exported variables, such that it means the same outside the call. */
function standalone(argv: readonly Arg[], { cwd, variables, inherit }: State, { door, disk }: Context): Producer {
  const [program, ...args] = argv;
  if (!isLiteral(cwd) || !isLiteral(program) || door.length > 0 || inherit === 'unknown') return undefined;
  const settings = [...variables]
    .filter(([name, { exported, value }]) => exported && value !== null && name !== 'IFS')
    .map(([name, { value }]) => (typeof value === 'string' ? `${name}=${quote(value)}` : undefined));
  const words = args.map((arg) =>
    isLiteral(arg) ? quote(arg) : arg.kind === 'glob' ? quotePattern(arg.pattern) : undefined,
  );
  const parts = [...settings, commandLine([program]), ...words];
  const command = parts.join(' ');
  const usable =
    !parts.includes(undefined) && !/(?<!\w)\/dev\/(?!null\b)|\0/.test(command) && !disk.isFresh(command + cwd);
  return usable && command.length <= LONGEST_COMMAND ? { command, cwd } : undefined;
}

function fedBy(input: Stream, { command, cwd }: NonNullable<Producer>): Producer {
  const earlier = input.producer?.();
  const text = earlier ? undefined : textOf(input.value());
  const printing = text === undefined || text.includes('\0') ? undefined : `printf %s ${quote(text)}`;
  const source = earlier
    ? earlier.cwd === cwd
      ? earlier.command
      : `(cd ${quote(earlier.cwd)} && ${earlier.command})`
    : printing;
  return source !== undefined && source.length <= LONGEST_COMMAND
    ? { command: `${source} | ${command}`, cwd }
    : undefined;
}
