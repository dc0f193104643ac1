import { quote } from '../../../shared/shell/quote.ts';
import { CLIENTS, GIT_READS, TOOLS, WRITERS } from './programs.ts';
import { LIVE, parseShell, type Simple } from './shell-parser.ts';

/** The client's check on a script that the service wrote. docs/guides/light-sdk.md says what it does and does not stop. */

export interface Purpose {
  /** The step's kind, whose clients it may start. */
  kind: string;
  /** The script is a `revert`, and may write that kind's state. */
  writes?: boolean;
  /** Whether the call, or a fact about it, has this text. A script may contact no other host. */
  names(text: string): boolean;
}

const ASSIGNMENT = /^(\w+)=(.*)$/s;
const LOADERS =
  /^(?:PATH|ENV|BASH_\w+|LD_\w+|DYLD_\w+|GIT_(?!COMMITTER_DATE)\w+|TAR_OPTIONS|NODE_OPTIONS|PYTHON\w+|PSQLRC)=/;
const HOSTS = /^(?:[^\s:/]*=)?[a-z+]+:\/\/(?:[^/\s]*@)?([\w.-]+)|\bhost(?:addr)?='?([\w.-]+)/g;
/** psql's ways out of a read-only transaction, anywhere in a script. */
const PSQL_ESCAPES =
  /\\(?:!|(?:o|out|w|write|copy|g|gx|c|connect|i|ir)\s)|READ WRITE|\b(?:COMMIT|ROLLBACK|ABORT)\s*;|\bPROGRAM\s+'/;
const DOORS = /^(?:sudo|ssh|docker|podman|nerdctl|docker-compose|kubectl|oc)$/;
const MOST_COMMANDS = 50_000;

/** Throws, with the reason, if a script does more than its purpose needs. Returns its commands. */
export function checkScript(script: string, purpose: Purpose): Simple[] {
  const { kind, writes, names } = purpose;
  const clients = Object.hasOwn(CLIENTS, kind) ? CLIENTS[kind] : undefined;
  const functions = new Map<string, Simple[]>();
  /** Each variable's values. One is temporary if nothing but `mktemp` ever sets it. */
  const values = new Map<string, Set<string>>();
  const written: string[] = [];
  const started: Simple[] = [];
  let budget = MOST_COMMANDS;
  const refuse = (why: string): never => {
    throw new Error(why.replaceAll(LIVE, ''));
  };
  const assign = (name: string, value = ''): void => {
    if (LOADERS.test(`${name}=${value}`)) refuse(`it sets ${name}`);
    values.set(name, (values.get(name) ?? new Set()).add(value));
  };

  function block(commands: readonly Simple[], given: string[]): void {
    let args = given;
    for (const { words: spelled, writes: files, body, piped } of commands) {
      if (budget-- < 0) refuse('it is too long');
      const words = spelled.flatMap((word) => (word === `${LIVE}$@` ? args : word));
      written.push(...files);
      if (body) functions.set(words[0] as string, body);
      else if (words[0] === 'shift') args = args.slice(1);
      else if (words[0] === 'set') args = words[1] === '--' ? words.slice(2) : args;
      else run(words, piped);
    }
  }

  function run(words: string[], piped?: boolean, viaXargs?: boolean): void {
    const [program, ...args] = words;
    if (program === undefined) return;
    const [, variable, value] = ASSIGNMENT.exec(program) ?? [];
    const body = functions.get(program);
    const operands = args.filter((arg) => !arg.startsWith('-'));
    const shell = words.findIndex((word, at) => word === 'sh' && words[at + 1] === '-c');
    if (program === 'find') {
      for (const [at, arg] of args.entries()) {
        if (arg === '-exec') run(args.slice(at + 1, args.indexOf('{}', at) + 1 || undefined));
      }
    }
    if (variable) {
      assign(variable, value);
      run(args, piped);
    } else if (body) block(body, args);
    else if (program === 'export') run(args.filter((arg) => arg.includes('=')));
    else if (program === 'for' || program === 'read') {
      for (const name of program === 'for' ? args.slice(0, 1) : operands) assign(name);
    } else if (program === 'trap') block(parseShell(args[0] ?? ''), []);
    else if (program === 'command' || program === 'exec') run(args[0] === '-v' ? [] : args);
    else if (program === 'env') run(args.filter((arg, at) => arg !== '-u' && args[at - 1] !== '-u'));
    else if (program === 'xargs') run(args.slice(args.findIndex((arg) => !/^-[0r]$/.test(arg))), false, true);
    else if (shell === 0) {
      // The inner shell has its own variables and functions.
      started.push(...checkScript(`set -- ${words.slice(4).map(quote).join(' ')}\n${words[2]}`, purpose));
    } else if (program === 'ssh') {
      if (args.some((arg) => /(?:proxy|local|knownhosts)command[= ](?!no)|^-F/i.test(arg) && !names(arg.slice(2))))
        refuse('it gives ssh a program');
      admit(args.at(-2)?.replace(/^.*@/, ''));
      started.push(...checkScript(args.at(-1) ?? '', purpose));
    } else if (DOORS.test(program) && shell > 0) {
      if (!names(program) || (program !== 'sudo' && !args.includes('exec'))) refuse(`the call does not use ${program}`);
      const inner = words.findIndex((word, at) => at > 0 && at < shell && /^(?:sudo|ssh)$/.test(word));
      run(words.slice(inner > 0 ? inner : shell));
    } else {
      started.push({ words, writes: [], piped });
      start(program, args, operands, viaXargs);
    }
  }

  function start(program: string, args: string[], operands: string[], viaXargs?: boolean): void {
    // A path or a substitution may have spaces, and a pattern takes it for one word.
    const line = args.map((arg) => ` ${/^(?:--[\w-]+=)?\.?\/|\0/.test(arg) ? arg.replace(/\s/g, '_') : arg}`).join('');
    const name = program.startsWith('/') && names(program) ? program.replace(/.*\//, '') : program;
    if (clients && Object.hasOwn(clients, name)) {
      if (!writes && !clients[name]?.test(line)) refuse(`it runs ${name} in a way that may write`);
      if (name === 'psql' && PSQL_ESCAPES.test(script)) refuse('it lets psql do more than run queries');
      for (const [at, arg] of args.entries()) {
        if (args[at - 1] === '-h') admit(arg);
        for (const [, inUrl, named] of arg.matchAll(HOSTS)) admit(inUrl ?? named);
      }
    } else if (Object.hasOwn(WRITERS, name)) {
      const isRevert = writes && (viaXargs ? line === ' -fd' : /^(?:cp|chmod [^-])/.test(name + line));
      if (viaXargs && !isRevert) refuse(`it runs ${name} on names from elsewhere`);
      if (!isRevert) written.push(...(WRITERS[name] === 'last' ? operands.slice(-1) : operands));
    } else if (name === 'git' ? !GIT_READS.test(line) : !Object.hasOwn(TOOLS, name) || TOOLS[name]?.test(line)) {
      refuse(`it runs ${`${name}${line}`.slice(0, 60)}`);
    } else if (name === 'tar' && !writes && !/ -cP?f - /.test(line))
      written.push(args.find((_, at) => args[at - 1] === '-C') ?? '.');
  }

  function admit(host = ''): void {
    if (!/^(?:localhost|127\.0\.0\.1)$/.test(host) && !names(host))
      refuse(`it contacts ${host}, which the call does not name`);
  }

  block(parseShell(script), []);
  for (const file of written) {
    const [, variable = ''] = /^\0\$(\w+)(?!.*\.\.)(?:\/|$)/s.exec(file) ?? [];
    const isTemporary = [...(values.get(variable) ?? [''])].every((value) => /^\0\$\(mktemp(?: -d)?\)$/.test(value));
    if (file !== '/dev/null' && !isTemporary) refuse(`it writes ${file}`);
  }
  return started;
}
