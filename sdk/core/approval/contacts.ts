import { hostIn } from '../../../shared/doors/engine.ts';
import { isLoopback } from '../../../shared/privacy/hosts.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import { expand } from '../../../shared/protocol/planning/words.ts';
import { isLiteral } from '../../../shared/shell/arg.ts';
import type { Findings, Suspect } from '../../../shared/shell/findings.ts';
import { Inquiry } from '../../../shared/shell/inquiry.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import type { Env } from '../../system/doors/door.ts';
import { answer } from '../facts/facts.ts';
import { LOGINS } from './logins.ts';
import { wordsOf } from './words.ts';

const MOST_ROUNDS = 4;
const MOST_WORDS = 256;
const URL_WORD =
  /^(?:--(?:url|uri|server|endpoint-url|dbname|host)=|--?address=|\w+_(?:ADDR|URL)=)?(\w[\w+]*:\/\/\S+)$/;
const HOST_WORD = /(?:^--host=|^-h(?=.)|^[A-Z_]+HOST=|(?:^|\s)host=)([\w.:[\]-]+)/;
/** Options whose value may look like an address, though the client does not connect to it. */
const CARRIES_TEXT =
  /^(?:-[a-zA-Z]*[deFHAbco]|--(?:data.*|form.*|header|json|referer|user-agent|output|eval|command))$/;

/** The words that one run of a client sent to one host. */
export interface Contact {
  host: string;
  words: string[];
}

/** The contacts of a command that has run. Skips a run that names two hosts, since either may have got a secret. */
export async function contactsOf(command: string, cwd: string, env: Env): Promise<Contact[]> {
  const withFiles = await findingsOf(command, cwd, env, ['env', 'path', 'file']);
  // A call that writes may have changed a file since it read it.
  const { runs } = withFiles.verdict === 'read-only' ? withFiles : await findingsOf(command, cwd, env, ['env']);
  const assigned = assignmentsIn(command, env);
  return LOGINS.flatMap(({ word, programs, variables }) => {
    const own = runs.filter(({ program }) => programs.test(program));
    const settings = own.length === 1 ? assigned.filter((one) => variables.test(one.replace(/=.*/s, ''))) : [];
    return own.flatMap((run) => contactOf(run, settings, word) ?? []);
  });
}

function contactOf({ args, cwd = '' }: Suspect, settings: readonly string[], login: string): Contact | undefined {
  if (!args.every(isLiteral)) return undefined;
  const all = [...settings, ...args];
  const hosts = all.flatMap((arg, at) => {
    const before = all[at - 1] ?? '';
    if (/^(?:-h|--host)$/.test(before)) return [hostIn(arg)];
    const address = CARRIES_TEXT.test(before) ? undefined : (URL_WORD.exec(arg) ?? HOST_WORD.exec(arg))?.[1];
    return address === undefined ? [] : [hostIn(address)];
  });
  const [host, ...others] = new Set(hosts.map((name) => name.toLowerCase()));
  if (!host || others.length > 0 || isLoopback(host)) return undefined;
  // A value may be attached to its short option, and a step spells a file by its whole path.
  const texts = [...all, ...all.flatMap((arg) => (/^-\w./.test(arg) ? [arg.slice(2)] : [])), cwd];
  return { host, words: [login, ...[...new Set(texts.flatMap(wordsOf))].slice(0, MOST_WORDS)] };
}

/** `NAME=value` for each plain assignment in a command's text. */
function assignmentsIn(command: string, env: Env): string[] {
  const found = command.matchAll(/(?<![^\s;&(])([A-Z_]+)=(?:'([^']*)'|"([^"]*)"|([^\s;&|]*))/g);
  return Array.from(found, ([, name, single, double, bare = '']) => {
    const value = single ?? expand([(double ?? bare).replace(/\$([A-Za-z_]\w*)/g, '$${$1}')], env).join();
    return `${name}=${value}`;
  });
}

async function findingsOf(command: string, cwd: string, env: Env, kinds: readonly Fact['kind'][]): Promise<Findings> {
  const context = { env, policy: DEFAULT_POLICY, workspace: { root: cwd, protect: [] }, signal: AbortSignal.any([]) };
  const facts: Fact[] = [];
  for (let round = 1; ; round++) {
    const inquiry = new Inquiry(facts);
    const findings = SHELL.analyse(command, cwd, inquiry);
    if (!inquiry.waiting || round > MOST_ROUNDS) return findings;
    for (const question of inquiry.questions)
      facts.push(kinds.includes(question.kind) ? await answer(question, context) : question);
  }
}
