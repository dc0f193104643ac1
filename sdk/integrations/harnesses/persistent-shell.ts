import fs from 'node:fs';
import path from 'node:path';
import { classify } from '../../../shared/planner/classify.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import { Inquiry } from '../../../shared/shell/inquiry.ts';
import { quote } from '../../../shared/shell/quote.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { rememberDefinitions } from '../../core/facts/agent-shell.ts';
import { answer } from '../../core/facts/facts.ts';
import type { Env } from '../../system/doors/door.ts';
import { isDiskFull } from '../../system/errors.ts';
import { ownFolder } from '../../system/home.ts';
import { readDisposable, renewFolder, writeWhole } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import { runsInPowerShell } from './dialect/tools.ts';
import type { CallEvent } from './harness.ts';

const MOST_FOLDERS = 4;
const MOST_ROUNDS = 8;
const FACT_MILLISECONDS = 5000;
const FORGOTTEN_MILLISECONDS = 30 * 86_400_000;
/** Placeholder for an unknown folder. Deep, so that a relative `cd` from it ends in an unknown folder too. */
const NOWHERE = '/?'.repeat(32);

/** `null` is a folder that could not be followed. */
type Folder = string | null;

/**
 * Gives a call the folder that its session's shell is in.
 *
 * Until an earlier `cd` has reported back, it may be about to run or may have been refused. The shell is then in one of
 * several folders, and the call is planned for each.
 */
export async function inItsFolder({ type, call, shell }: CallEvent, env: Env): Promise<ToolCall> {
  const file = path.join(ownFolder(env), 'shells', hashOf(JSON.stringify([call.harness, call.session])).slice(0, 22));
  // Derive the id now: the command may be changed below, and could then no longer pair the call's events.
  const id = call.id ?? hashOf(JSON.stringify(call.input));
  const command = call.tool === 'shell' ? String(call.input.command) : undefined;
  const known = shell?.folder ? [shell.folder] : (readDisposable<Folder[]>(file) ?? [call.cwd]);
  const folders = shell?.named ? [call.cwd] : [...new Set([...(shell?.mayReset ? [call.cwd] : []), ...known])];
  const ends = async (): Promise<Folder[]> =>
    (await Promise.all(folders.map((folder) => foldersAfter(call, folder, env)))).flat();
  if (type === 'after') {
    if (shell?.folder) remember(file, [shell.folder]);
    else if (shell?.ran && !shell.named) remember(file, await ends());
    return { ...call, id };
  }

  const [cwd = call.cwd, ...others] = folders.filter((folder) => folder !== null);
  if (command === undefined) return { ...call, id, cwd };
  rememberDefinitions({ ...call, cwd }, env);
  remember(file, [...known, ...(await ends())]);
  const placed = { ...call, id, cwd, ...(folders.includes(null) && { cwdUncertain: true }) };
  if (others.length === 0 || classify(command) === 'read-only') return placed;
  // The planner follows both branches of a test that it cannot evaluate.
  const maybe = others.map((folder) => `[ -t 0 ] && cd ${quote(folder)}\n`);
  return { ...placed, input: { ...call.input, command: maybe.join('') + command } };
}

async function foldersAfter(call: ToolCall, folder: Folder, env: Env): Promise<Folder[]> {
  const cwd = folder ?? NOWHERE;
  const signal = AbortSignal.timeout(FACT_MILLISECONDS);
  const context = { env, policy: DEFAULT_POLICY, workspace: { root: cwd, protect: [] }, signal };
  const facts: Fact[] = [];
  for (let round = 1; ; round++) {
    const inquiry = new Inquiry(facts);
    const folders = SHELL.endFolders(
      call.tool === 'shell' ? String(call.input.command) : '',
      cwd,
      inquiry,
      runsInPowerShell(call),
    );
    // Don't run commands just to follow a `cd`.
    const questions = inquiry.questions.filter(({ kind }) => ['env', 'path', 'file'].includes(kind));
    if (questions.length === 0 || round === MOST_ROUNDS)
      return folders.map((end) => (end?.startsWith('/?') ? null : end));
    facts.push(...(await Promise.all(questions.map((question) => answer(question, context)))));
  }
}

/** On disk, because a session can outlive the resident process. */
function remember(file: string, all: Folder[]): void {
  const named = [...new Set(all.toReversed())].filter((folder) => folder !== null);
  const isLost = all.includes(null) || named.length > MOST_FOLDERS;
  const folders = [...named.slice(0, MOST_FOLDERS).reverse(), ...(isLost ? [null] : [])];
  try {
    if (!fs.existsSync(file)) renewFolder(path.dirname(file), FORGOTTEN_MILLISECONDS);
    writeWhole(file, JSON.stringify(folders), { durable: false });
  } catch (error) {
    // Ignore a full disk here: the capture hits it too, and reports a gap that can stop the call.
    if (!isDiskFull(error)) throw error;
  }
}
