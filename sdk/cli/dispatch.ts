import { parseArgs } from 'node:util';
import { errorCode, isDiskFull, messageOf } from '../system/errors.ts';
import { build } from '../system/version.ts';
import { type Command, EXIT, optionFault, type Run, UsageError } from './command.ts';
import type { Invocation } from './invocation.ts';
import { Output, table } from './output.ts';
import { COMMANDS } from './registry.ts';
import type { Session } from './session.ts';

const COMMON = { json: { type: 'boolean' }, help: { type: 'boolean', short: 'h' } } as const;
const DISK_FULL = 'The disk is full. The backups are safe: free a few megabytes, and run the command again.';

/** Runs a command line, and resolves to its exit code. */
export async function dispatch(argv: string[], invocation: Invocation): Promise<number> {
  const ours = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined);
  let output = new Output(ours.includes('--json'));
  const [name = 'help', ...rest] = argv[0] === '--json' ? [...argv.slice(1, 2), '--json', ...argv.slice(2)] : argv;
  const opened: { session?: Promise<Session> } = {};
  let command: Command | undefined;
  try {
    if (['--version', '-v', 'version'].includes(name)) {
      output.result({ version: build.version }, build.version);
      return EXIT.done;
    }
    if (['--help', '-h', 'help', '--json'].includes(name)) {
      const topic = rest.find((word) => !word.startsWith('-'));
      const text = topic === undefined ? overview() : usageOf(await load(topic));
      output.result({ help: text }, text);
      return EXIT.done;
    }

    command = await load(name);
    const { flags, args } = parse(command, rest);
    output = new Output(flags.json === true);
    if (flags.help) {
      output.result({ help: usageOf(command) }, usageOf(command));
      return EXIT.done;
    }
    checkCount(command, args);
    checkFilled(flags);
    const session = (): Promise<Session> => {
      opened.session ??= import('./session.ts').then(({ Session }) => new Session(invocation));
      return opened.session;
    };
    const engine: Run['engine'] = async () => (await session()).engine;
    const context: Run['context'] = async () => (await session()).context();
    const run = command.run.bind(command, { ...invocation, flags, args, output, engine, context });
    return (await output.showingProgress(run)) ?? EXIT.done;
  } catch (error) {
    const usage = error instanceof UsageError;
    output.result({ error: { message: messageOf(error), code: usage ? 'usage' : (errorCode(error) ?? 'failed') } }, []);
    output.warn(`unregret: ${messageOf(error)}${usage && command ? `\n\n${usageOf(command)}` : ''}`);
    if (isDiskFull(error) || messageOf(error).includes('SQLITE_FULL')) output.warn(DISK_FULL);
    return usage ? EXIT.usage : EXIT.failed;
  } finally {
    // Ignore errors here: the spool still holds every backup.
    await opened.session?.then((session) => session.end((message) => output.warn(message))).catch(() => {});
  }
}

async function load(name: string): Promise<Command> {
  const listed = Object.values(COMMANDS).find((group) => Object.hasOwn(group, name))?.[name];
  if (listed === undefined) throw new UsageError(`There is no command "${name}". \`unregret help\` lists them.`);
  return (await listed.load()).default;
}

function parse(command: Command, words: string[]): Pick<Run, 'flags' | 'args'> {
  const options = { ...command.options, ...COMMON };
  const { tokens } = parseArgs({ args: words, options, strict: false, tokens: true });
  const start = command.takesCommand ? tokens.find(({ kind }) => kind !== 'option') : undefined;
  const args = start?.kind === 'positional' ? words.toSpliced(start.index, 0, '--') : words;
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    return { flags: values, args: positionals };
  } catch (error) {
    throw new UsageError(optionFault(error));
  }
}

function checkCount({ args: [least, most] = [0, 0] }: Command, args: string[]): void {
  if (args.length < least) throw new UsageError('An argument is missing.');
  if (args.length > most) throw new UsageError(`The argument "${args[most]}" is one too many.`);
}

/** `--only "$UNSET"` would otherwise mean the whole folder. */
function checkFilled(flags: Run['flags']): void {
  const [empty] = Object.entries(flags).find(([, value]) => [value].flat().includes('')) ?? [];
  if (empty) throw new UsageError(`--${empty} is empty.`);
}

function usageOf({ usage }: Command): string {
  return `Usage: unregret ${usage.replace(/\n +/g, '\n  ')}`;
}

function overview(): string {
  const groups = Object.entries(COMMANDS).flatMap(([heading, group]) => {
    const rows = Object.entries(group).map(([name, { summary }]) => [name.padEnd(10), summary]);
    return ['', heading, ...table(rows, '  ')];
  });
  const closing = 'Every command takes --json and --help.';
  return ['unregret backs up what a coding agent is about to change, and puts it back.', ...groups, '', closing].join(
    '\n',
  );
}
