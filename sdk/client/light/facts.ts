import { forbiddenPaths, LINKED } from '../../../shared/kinds/common/script-commands.ts';
import type { Fact, Question } from '../../../shared/protocol/planning/fact.ts';
import type { PlanRequest } from '../../../shared/protocol/planning/plan.ts';
import { quote, quotePattern } from '../../../shared/shell/quote.ts';
import { isCredential } from '../../../shared/tools/credential-files.ts';
import { checkScript } from './check.ts';
import type { Machine } from './machine.ts';

/** Answers the planner's questions by shell, a whole round in one script. */

export interface Asking {
  machine: Machine;
  /** The call's folder, and the workspace. */
  cwd: string;
  root: string;
  protect: string[];
  env: Record<string, string>;
  /** Policy's patterns for paths, whose content is never told. */
  never: readonly string[];
  /** Whether the call, or a fact so far, has this text. */
  names(text: string): boolean;
  signal: AbortSignal;
}

/** A script, and what its output means. Status 3 says that the thing does not exist, and any other that it is not known. */
type Probe = [script: string, read: (printed: string) => unknown];

const MOST_BYTES = 256 << 10;
/** A line that sets a variable in which a database may be named. */
const NAMES_DATABASE =
  /^\W*(?:export\s+)?(?:(?:PG|DB_|POSTGRES_|MYSQL_)\w+\s*=|\w+\s*=\W*(?:postgres|mysql|mariadb)[\w+]*:\/\/).*/gm;
const DOTENV_FILES = ['.env.development.local', '.env.local', '.env.development', '.env'];
const LISTERS =
  /^(?:git (?!-c|(?:show|cat-file|diff|log)\b(?!.* --name-))|(?:find|ls|pwd|echo|printf|realpath|readlink|dirname|basename|which|id|cd|test|\[|true|:) )/;
const GIT_ENV =
  'GIT_OPTIONAL_LOCKS=0 GIT_EXTERNAL_DIFF=false GIT_NO_LAZY_FETCH=1 GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.fsmonitor GIT_CONFIG_VALUE_0=false';
/** `real PATH` prints a path with no link in it. The path need not exist. */
const REAL = `real() { p=$1 rest=; while [ -n "$p" ] && [ ! -e "$p" ] && [ ! -L "$p" ]; do rest=/\${p##*/}$rest; p=\${p%/*}; done; p=$(readlink -f "\${p:-/}") && printf %s "\${p%/}$rest"; }`;

const fields = (printed: string): string[] => printed.split('\0').slice(0, -1);

export async function answerAll(questions: readonly Question[], asking: Asking): Promise<Fact[]> {
  const probes = questions.map((question) => probeFor(question, asking));
  const mark = `<${crypto.randomUUID()}>`;
  const scripts = probes.map(
    ([script]) =>
      `{ (${script}\n) </dev/null 2>/dev/null; printf '${mark}%s' $?; } | head -c ${MOST_BYTES}; printf '${mark}.'`,
  );
  const isNeeded = probes.some(([script]) => script !== ':');
  const printed = isNeeded ? await asking.machine.text([LINKED, REAL, ...scripts].join('\n'), asking) : '';
  const replies = printed.split(`${mark}.`);
  return questions.map((question, at) => {
    const [output = '', status] = isNeeded ? (replies[at] ?? '').split(mark) : ['', '0'];
    const value = status === '0' ? probes[at]?.[1](output) : status === '3' ? null : undefined;
    return { ...question, value } as Fact;
  });
}

const UNKNOWN: Probe = [':', () => undefined];

function probeFor(question: Question, asking: Asking): Probe {
  switch (question.kind) {
    case 'env':
      return [':', () => (Object.hasOwn(asking.env, question.name) ? asking.env[question.name] : null)];
    case 'path':
      return [
        `p=${quote(question.path)}; [ -e "$p" ] || exit 3; [ -d "$p" ] && printf folder || { [ -f "$p" ] && printf file; } || printf other`,
        String,
      ];
    case 'real':
      return [`real ${quote(question.path)}`, (path) => path || '/'];
    case 'glob':
      return [
        `for p in ${quotePattern(question.pattern)}; do [ ! -e "$p" ] && [ ! -L "$p" ] || printf '%s\\0' "$p"; done`,
        (printed) => fields(printed).sort(),
      ];
    case 'links':
      return linksProbe(question.pattern);
    case 'file':
      return fileProbe(question.path, asking);
    case 'output':
      if (!mayRun(question.command, asking)) return UNKNOWN;
      return [`cd ${quote(question.cwd)} || exit 1; ${GIT_ENV} sh -c ${quote(question.command)}; :`, String];
    case 'workspace':
      return [':', () => ({ root: asking.root, protect: asking.protect })];
    default:
      return UNKNOWN;
  }
}

/** A file's text, unless policy forbids it, it is a vault's key, or it holds credentials and the call does not name it. */
function fileProbe(path: string, { never, names }: Asking): Probe {
  const patterns = [
    '*/accounts/*.json',
    ...forbiddenPaths(never).map(({ start, rest }) => start + quotePattern(rest)),
  ].join('|');
  const isWithheld = (one: string): boolean => isCredential(one) && !names(one.replace(/.*\//, ''));
  return [
    `f=${quote(path)}; [ -e "$f" ] || exit 3; for p in "$f" "$(linked "$f")"; do case $p in ${patterns}) exit 1; esac; done; [ -f "$f" ] && printf '%s\\0' "$p" && cat "$f"`,
    (printed) => {
      const [real = '', text, ...binary] = printed.split('\0');
      return binary.length > 0 || [path, real].some(isWithheld) ? undefined : text;
    },
  ];
}

/** A command that prints more than names is run only if the call has its words, and no path is forbidden. */
function mayRun(command: string, { never, names }: Asking): boolean {
  try {
    return checkScript(command, { kind: '', names }).every(({ words, piped }) => {
      const operands = words.filter((word) => !/^-[vEFxizlun\d]*$/.test(word));
      const isFilter = piped && (words[0] === 'tr' || operands.length <= (words[0] === 'grep' ? 2 : 1));
      const lists = LISTERS.test(`${words.join(' ').replace(/^git -C \S+/, 'git')} `);
      return isFilter || lists || (never.length === 0 && words.every((word) => names(word.replace(/.*\//, ''))));
    });
  } catch {
    return false;
  }
}

/** Tells only the usual case, in which no link below the pattern's folder leads out of it. */
function linksProbe(pattern: string): Probe {
  const folder = pattern.replace(/\/[^/]*(?<!\\)[*?[].*/s, '').replace(/\\(.)/gs, '$1') || '/';
  return [
    `d=$(real ${quote(folder)}); printf '%s/\\n' "$d"; [ ! -d "$d" ] || find "$d" -type l -exec sh -c 'for p; do readlink -f "$p"; done; :' sh {} +`,
    (printed) => {
      const [inside = '', ...places] = printed.trimEnd().split('\n');
      return places.every((place) => place.startsWith(inside)) ? [] : undefined;
    },
  ];
}

/** The lines of the environment and of the dotenv files from which the service finds the project's databases. */
export async function databaseVariables(asking: Asking): Promise<PlanRequest['variables']> {
  const files = [...new Set([asking.cwd, asking.root])].flatMap((each) =>
    DOTENV_FILES.map((name) => `${each}/${name}`),
  );
  const facts = await answerAll(
    files.map((path) => ({ kind: 'file', path })),
    { ...asking, names: () => true },
  );
  const texts = [
    Object.entries(asking.env)
      .map((pair) => pair.join('='))
      .join('\n'),
    ...facts.map(({ value }) => value),
  ];
  return texts.flatMap((text, at) => {
    const lines = String(text).match(NAMES_DATABASE);
    return lines ? { file: files[at - 1], text: lines.join('\n') } : [];
  });
}
