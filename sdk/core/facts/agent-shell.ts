import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { AgentShell, Fact } from '../../../shared/protocol/planning/fact.ts';
import { dialectOf } from '../../../shared/shell/dialect.ts';
import { ancestorsOf, collapse } from '../../../shared/shell/paths.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { readableText } from '../../system/disk/text-files.ts';
import type { Env } from '../../system/doors/door.ts';
import { isDiskFull } from '../../system/errors.ts';
import { ownFolder } from '../../system/home.ts';
import { makePrivateFolder, readDisposable, writeWhole } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import { type Definition, definitionsIn, textOfWord } from './definitions.ts';

/** For each harness, the variables that name its shell. The first one set wins. An empty list means bash. */
const SHELL_VARIABLES = new Map<string | undefined, string[]>([
  ['claude-code', ['CLAUDE_CODE_SHELL', 'SHELL']],
  ['codex', ['SHELL']],
  ['cursor', ['SHELL']],
  ['openclaw', ['SHELL']],
  ['opencode', ['SHELL']],
  ['vscode', ['SHELL']],
  ['copilot', []],
  ['deepseek', []],
  ['gemini-cli', []],
  ['hermes', []],
  ['openhands', []],
]);

const BASH_PROFILES = ['.profile', '.bash_login', '.bash_profile', '.bashrc'];
const ZSH_PROFILES = ['.zshenv', '.zprofile', '.zshrc', '.zlogin'];
const MOST_FILES = 48;
const MOST_REMEMBERED = 256;
/** An alias with only these options, such as `rm -i`, changes no more than the program would. */
const TAME_OPTION = /^(?:-[iIvGh]+|--colou?r(?:=\w+)?|--exclude-dir=\S+)$/;

/** What the agent's shell may have beyond the hook's environment. `null` is a value that is not known. */
interface Defined {
  variables: Map<string, string | null>;
  commands: Map<string, string | null>;
  options: Set<string>;
  /** The bodies of the functions among `commands`, where they are known. */
  bodies?: Map<string, string | undefined>;
  /** Evaluate only these aliases. A profile may have hundreds, and every call waits for this. */
  wanted?: Set<string>;
}

type Remembered = Record<'variables' | 'commands', [string, string | null][]> & { options: string[] };

const parsed = new Map<string, { stamp: string; definitions: Definition[] }>();

/**
 * Tells the planner of the shell that runs a harness's call, given the facts so far. It names only what the call or one
 * of its scripts names, and says nothing if the shell is bash and none of that matters.
 */
export function agentShell(call: ToolCall, env: Env): (facts: readonly Fact[]) => Fact[] {
  if (call.tool !== 'shell' || !SHELL_VARIABLES.has(call.harness)) return () => [];
  const program = programOf(call, env);
  const defined = definedFor(call, env, program);
  const words = wordsOf(call);
  const commands = [...defined.commands].filter(([name]) => words.has(name));

  return (facts) => {
    const asked = facts.flatMap((fact) => (fact.kind === 'env' ? [fact] : []));
    const names = [...asked.map(({ name }) => name), ...(words.has('cd') || words.has('pushd') ? ['CDPATH'] : [])];
    const variables = names.flatMap((name) => {
      const value = defined.variables.has(name)
        ? defined.variables.get(name)
        : name === 'CDPATH'
          ? env.CDPATH
          : undefined;
      const same = value === env[name] && name !== 'CDPATH';
      return value === undefined || same ? [] : [[name, pathOrNull(value, call.cwd)] as const];
    });
    const value: AgentShell = {
      program,
      ...(variables.length > 0 && { variables: Object.fromEntries(variables) }),
      ...(commands.length > 0 && { commands: Object.fromEntries(commands) }),
      ...(defined.options.size > 0 && { options: [...defined.options] }),
    };
    const plain = program === 'bash' && Object.keys(value).length === 1 && asked.every((fact) => fact.value !== null);
    return plain ? [] : [{ kind: 'shell', value }];
  };
}

/** Whether a call names an alias or a function that is known to change state, as after `alias du='docker compose down -v'`. */
export function namesChangingCommand(call: ToolCall, env: Env): boolean {
  if (call.tool !== 'shell' || !SHELL_VARIABLES.has(call.harness)) return false;
  const { commands, bodies } = definedFor(call, env, programOf(call, env));
  return [...wordsOf(call)].some((word) => {
    const code = commands.get(word) ?? bodies?.get(word);
    if (!code) return false;
    // An unknown program in place of a reader, such as `eza` for `ls`, is taken to be a reader too.
    const { files, steps, gaps } = SHELL.analyseAlone(commands.get(word) ? `${code} "$@"` : code);
    return files.size + steps.size + gaps.size > 0;
  });
}

/** The variables that the agent's shell may have with another value than the hook's environment. */
export function differingVariables(call: ToolCall, env: Env): string[] {
  if (call.tool !== 'shell' || !SHELL_VARIABLES.has(call.harness)) return [];
  const { variables } = definedFor(call, env, programOf(call, env));
  return [...variables].flatMap(([name, value]) => (value === (env[name] ?? '') ? [] : name));
}

function wordsOf({ input }: ToolCall): Set<string> {
  return new Set(String(input.command).match(/[\w.:-]+/g));
}

/** Whether a call's words would be the same in bash as in the agent's own shell. */
export function meansSameInBash(call: ToolCall, env: Env): boolean {
  return programOf(call, env) === 'bash' || !/[$`*?[({=<>^#]/.test(String(call.input.command));
}

function programOf({ harness }: ToolCall, env: Env): string | undefined {
  const choosers = SHELL_VARIABLES.get(harness) ?? [];
  const chosen = choosers.length === 0 ? 'bash' : choosers.map((name) => env[name]).find(Boolean);
  return chosen && path.basename(chosen, '.exe').slice(0, 256);
}

/** Notes what a call may define in a shell that lives on, for the session's later calls. */
export function rememberDefinitions(call: ToolCall, env: Env): void {
  const definitions = definitionsIn(String(call.input.command));
  if (definitions.length === 0) return;
  const defined = remembered(call, env);
  take(definitions, call.cwd, defined, env, new Set(), true);
  const kept: Remembered = {
    variables: [...defined.variables]
      .slice(-MOST_REMEMBERED)
      .map(([name, value]) => [name, pathOrNull(value, call.cwd)]),
    commands: [...defined.commands.keys()].slice(-MOST_REMEMBERED).map((name) => [name, null]),
    options: [...defined.options].slice(-MOST_REMEMBERED),
  };
  try {
    makePrivateFolder(path.dirname(sessionFile(call, env)));
    writeWhole(sessionFile(call, env), JSON.stringify(kept), { durable: false });
  } catch (error) {
    // Ignore a full disk here: the capture runs into it too, and reports it.
    if (!isDiskFull(error)) throw error;
  }
}

/** Keeps a value only if it is a path. Any other may be a secret, so it is neither sent nor stored. */
function pathOrNull(value: string | null, cwd: string): string | null {
  const isPath =
    value && (/^(?:\.\.?(?:[/:]|$)|:?\/)/.test(value) || (!value.includes('\0') && existsSync(path.join(cwd, value))));
  return isPath ? value : null;
}

function sessionFile({ harness, session }: ToolCall, env: Env): string {
  return path.join(ownFolder(env), 'shells', `${hashOf(JSON.stringify([harness, session])).slice(0, 22)}.defined`);
}

function remembered(call: ToolCall, env: Env): Defined {
  const { variables, commands, options } = readDisposable<Remembered>(sessionFile(call, env)) ?? {};
  return { variables: new Map(variables), commands: new Map(commands), options: new Set(options) };
}

/** Reads the shell's profiles, direnv's files from the call's folder up, and what the session's calls defined. */
function definedFor(call: ToolCall, env: Env, program: string | undefined): Defined {
  const dialect = program && dialectOf(program);
  const inFolder = (folder: string | undefined, names: string[]): string[] =>
    folder ? names.map((name) => path.join(folder, name)) : [];
  const files = [
    ...(dialect === 'zsh' ? [] : [...inFolder(env.HOME, BASH_PROFILES), env.BASH_ENV]),
    ...(dialect === 'bash' ? [] : inFolder(env.ZDOTDIR ?? env.HOME, ZSH_PROFILES)),
    env.CLAUDE_ENV_FILE,
    ...[...ancestorsOf(collapse(call.cwd)), call.cwd].map((folder) => path.join(folder, '.envrc')),
  ];
  const defined: Defined = {
    variables: new Map(),
    commands: new Map(),
    options: new Set(),
    bodies: new Map(),
    wanted: wordsOf(call),
  };
  for (const file of files)
    if (file) take(definitionsOf(file), path.dirname(file), defined, env, new Set([file]), false);
  const later = remembered(call, env);
  return {
    variables: new Map([...defined.variables, ...later.variables]),
    commands: new Map([...defined.commands, ...later.commands]),
    options: new Set([...defined.options, ...later.options]),
    bodies: defined.bodies,
  };
}

/** `later` is for code that ran after the agent started, and so has left no mark on the hook's environment. */
function take(
  definitions: Definition[],
  folder: string,
  defined: Defined,
  env: Env,
  seen: Set<string>,
  later: boolean,
): void {
  const variable = (name: string): string | undefined =>
    name === 'PWD' ? folder : defined.variables.has(name) ? (defined.variables.get(name) ?? undefined) : env[name];
  for (const { kind, name, text } of definitions) {
    if (kind === 'alias' && defined.wanted?.has(name) === false) continue;
    if (kind === 'option') defined.options.add(name);
    else if (kind === 'function') {
      defined.commands.set(name, null);
      defined.bodies?.set(name, text);
    } else {
      const value = textOfWord(text, variable);
      const [first, ...options] = value?.trim().split(/\s+/) ?? [];
      if (kind === 'alias' && !(first === name && options.every((option) => TAME_OPTION.test(option))))
        defined.commands.set(name, value ?? null);
      // The agent was most likely started from a shell that had worked out the same value.
      if (kind === 'variable' && (value !== undefined || later || env[name] === undefined))
        defined.variables.set(name, value ?? null);
      const file = kind === 'source' && value ? path.resolve(folder, value) : undefined;
      if (file && !seen.has(file) && seen.add(file).size <= MOST_FILES)
        take(definitionsOf(file), folder, defined, env, seen, later);
    }
  }
}

function definitionsOf(file: string): Definition[] {
  if (!existsSync(file)) return [];
  const { ino, size, ctimeMs } = statSync(file);
  const stamp = `${ino} ${size} ${ctimeMs}`;
  if (parsed.get(file)?.stamp !== stamp) {
    if (parsed.size >= MOST_REMEMBERED) parsed.clear();
    parsed.set(file, { stamp, definitions: definitionsIn(readableText(file) ?? '') });
  }
  return parsed.get(file)?.definitions ?? [];
}
