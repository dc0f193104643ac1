import { statSync } from 'node:fs';
import { hasRawBytes, nameFromBytes } from '../../../shared/format/names.ts';
import { plan } from '../../../shared/planner/plan.ts';
import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Answer, Fact, Question } from '../../../shared/protocol/planning/fact.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { ActiveRule } from '../../../shared/protocol/planning/rule.ts';
import { LIMITS } from '../../../shared/shell/limits.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { expandGlob } from '../../system/disk/glob.ts';
import { native, physical } from '../../system/disk/paths.ts';
import { readableText, textIn } from '../../system/disk/text-files.ts';
import type { Env } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { system } from '../../system/os/index.ts';
import { agentShell } from './agent-shell.ts';
import { projectDatabases } from './databases.ts';
import { linkedMatches } from './linked-matches.ts';

export interface FactContext {
  /** The agent's environment. */
  env: Env;
  policy: Policy;
  rules?: readonly ActiveRule[];
  workspace: { root: string; protect: string[]; listed?: string[] };
  /** The call's working directory. */
  cwd?: string;
  harness?: string;
  signal: AbortSignal;
}

/** Each answer can lead to one more question: a package script, the file that it runs, a variable in that. */
const MOST_ROUNDS = 16;
const MOST_MATCHES = 10_000;
const OUTPUT_MILLISECONDS = 5000;
const OUTPUTS_AT_ONCE = 4;

/** Settings that stop read-only git from writing the index or starting a program that the repository names. */
const GIT_SETTINGS = { 'core.fsmonitor': 'false', 'core.hooksPath': '/dev/null', 'diff.autoRefreshIndex': 'false' };
const GIT_ENV = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_PAGER: 'cat',
  GIT_EXTERNAL_DIFF: 'false',
  GIT_NO_LAZY_FETCH: '1',
  GIT_TERMINAL_PROMPT: '0',
};

/**
 * Git has no setting to disable an external diff, so pass `--no-ext-diff` where possible, and otherwise set a diff
 * program that fails. The exit status is ignored: a command that finds nothing often fails, and its output still
 * counts.
 */
const SCRIPT = `git() {
  case $1 in diff | log | show) set -- "$1" --no-ext-diff --no-textconv "\${@:2}";; esac
  command git "$@"
}
eval "$0" </dev/null 2>/dev/null; exit 0`;

/** Plans a call on this machine, answering the planner's questions until it is ready. */
export async function planLocally(call: ToolCall, context: FactContext): Promise<{ plan: ReadyPlan; facts: Fact[] }> {
  const answered: Fact[] = [];
  const shell = agentShell(call, context.env);
  // Every round adds a fact, and the planner stops asking at a fixed number of them.
  for (let round = 1; ; round++) {
    const facts = [...shell(answered), ...answered];
    const planned = plan({ call, facts }, context.policy, context.rules);
    if (planned.status === 'ready') return { plan: planned, facts };
    const { questions } = planned;
    for (let at = 0; at < questions.length; at += OUTPUTS_AT_ONCE) {
      const batch = questions.slice(at, at + OUTPUTS_AT_ONCE);
      const answers = batch.map((question) =>
        round <= MOST_ROUNDS || question.kind === 'workspace'
          ? answer(question, { ...context, cwd: call.cwd, harness: call.harness })
          : question,
      );
      answered.push(...(await Promise.all(answers)));
    }
  }
}

/** Answers one question without changing anything. An unknown answer has no `value`. */
export async function answer(question: Question, context: FactContext): Promise<Fact> {
  const value = await lookUp(question, context).catch(() => undefined);
  return (value === undefined ? question : { ...question, value }) as Fact;
}

async function lookUp(question: Question, context: FactContext): Promise<Answer<Question>> {
  const place = 'path' in question ? question.path : 'pattern' in question ? question.pattern : undefined;
  if (place !== undefined && !system.canLookAt(place, context.cwd ?? context.workspace.root)) return undefined;
  switch (question.kind) {
    case 'env':
      return system.variable(context.env, question.name) ?? null;
    case 'workspace': {
      const { listed: _, ...workspace } = context.workspace;
      const databases = projectDatabases(context.cwd ?? workspace.root, context.env, context.workspace, readableText);
      return databases.length > 0 ? { ...workspace, databases } : workspace;
    }
    case 'mcp': {
      const { knownServer } = await import('../../kinds/common/mcp/known.ts');
      const { env, workspace, cwd = workspace.root, harness, signal } = context;
      return knownServer({ server: question.server, folder: cwd, harness }, workspace.root, env, signal);
    }
    case 'databases':
      return projectDatabases(question.folder, context.env, context.workspace, readableText);
    case 'path':
      return unlessMissing(() => {
        const stats = statSync(native(question.path));
        return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : 'other';
      });
    case 'glob': {
      context.signal.throwIfAborted();
      const matches = expandGlob(question.pattern);
      return matches.length <= MOST_MATCHES ? matches : undefined;
    }
    case 'real':
      return physical(question.path);
    case 'links':
      context.signal.throwIfAborted();
      return linkedMatches(question.pattern);
    case 'shell':
      return undefined;
    case 'file':
      return unlessMissing(() => textIn(question.path));
    case 'output':
      return SHELL.canProduce(question.command) ? outputOf(question.command, question.cwd, context) : undefined;
  }
}

function unlessMissing<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
    throw error;
  }
}

async function outputOf(command: string, cwd: string, { env, signal }: FactContext): Promise<string | undefined> {
  // An argument cannot carry bytes that are not UTF-8, and a door whose folder is gone falls back to the root.
  if (hasRawBytes(command + cwd) || !statSync(cwd).isDirectory()) return undefined;
  const limit = AbortSignal.any([signal, AbortSignal.timeout(OUTPUT_MILLISECONDS)]);
  const door = openDoor({ env: hardened(env), cwd, signal: limit });
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of door.stream(['bash', '--noprofile', '--norc', '-c', SCRIPT, command], { cwd })) {
    size += piece.length;
    if (size > LIMITS.text) return undefined;
    pieces.push(piece);
  }
  return nameFromBytes(Buffer.concat(pieces));
}

/** The agent's environment, without what makes bash run other code first, and with git told only to read. */
function hardened(env: Env): Env {
  const kept = Object.entries(env).filter(([name]) => !/^(?:BASH_ENV|ENV|SHELLOPTS|BASHOPTS|BASH_FUNC_.*)$/.test(name));
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const settings = Object.entries(GIT_SETTINGS).flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${first + at}`, key],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ]);
  const count = String(first + Object.keys(GIT_SETTINGS).length);
  return { ...Object.fromEntries([...kept, ...settings]), ...GIT_ENV, GIT_CONFIG_COUNT: count };
}
