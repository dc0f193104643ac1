import { matcher } from '../../shared/pattern.ts';
import { plan } from '../../shared/planner/plan.ts';
import { DEFAULT_POLICY, type Policy } from '../../shared/protocol/backups/policy.ts';
import type { FilePath } from '../../shared/protocol/file-path.ts';
import type { AgentShell, Fact, Question } from '../../shared/protocol/planning/fact.ts';
import type { ReadyPlan } from '../../shared/protocol/planning/plan.ts';
import type { ProjectDatabase } from '../../shared/protocol/servers/database.ts';
import { collapse } from '../../shared/shell/paths.ts';

export const HOME = '/home/dev';
export const CWD = '/home/dev/app';

/** A made-up machine. Nothing is run, and no real file is looked at. */
export interface Machine {
  cwd?: string;
  /** On top of `HOME`. `undefined` is a variable that the client will not tell. */
  env?: Record<string, string | undefined>;
  /** Text by path, from `cwd` or `~`. A path that ends in a slash is a folder, as are those above any path. */
  files?: Record<string, string>;
  /** What commands print. Any other is unknown. */
  outputs?: Record<string, string>;
  protect?: string[];
  databases?: ProjectDatabase[];
  policy?: Policy;
  shell?: AgentShell;
}

/** Plans a shell command, answering every question from `machine`. */
export function planOn(command: string, machine: Machine = {}) {
  const call = { tool: 'shell', input: { command }, cwd: machine.cwd ?? CWD };
  const asked: Question[] = [];
  for (let rounds = 1; ; rounds++) {
    const told: Fact[] = machine.shell ? [{ kind: 'shell', value: machine.shell }] : [];
    const request = { call, facts: [...told, ...asked.map((question) => factOf(question, machine))] };
    const planned = plan(request, machine.policy ?? DEFAULT_POLICY);
    if (planned.status === 'ready') return { ...planned, asked, rounds, request };
    asked.push(...planned.questions);
  }
}

/** The paths of a plan's `files` steps of one tier. */
export function filePaths({ steps }: ReadyPlan, tier = 2): FilePath[] {
  return steps.flatMap((step) =>
    step.kind === 'files' && step.tier === tier ? (step.target.paths as FilePath[]) : [],
  );
}

/** Those paths, sorted and short: `a` is in the workspace, `~/a` in the home folder, and `a/...` is recursive. */
export function saved(plan: ReadyPlan, tier = 2): string[] {
  return filePaths(plan, tier)
    .map(({ path, recursive }) => {
      const short = `${path}${recursive ? `${path.endsWith('/') ? '' : '/'}...` : ''}`;
      return short.replace(`${CWD}/`, '').replace(`${HOME}/`, '~/');
    })
    .sort();
}

function factOf(
  question: Question,
  { cwd = CWD, env = {}, files = {}, outputs = {}, protect = [], databases = [] }: Machine,
): Fact {
  const whole = (path: string) =>
    collapse(path.startsWith('/') ? path : path.startsWith('~') ? HOME + path.slice(1) : `${cwd}/${path}`);
  const entries = new Map<string, string | undefined>();
  for (const [path, text] of Object.entries({ './': '', '~/': '', ...files })) {
    const names = whole(path).split('/');
    for (let count = 2; count < names.length; count++) entries.set(names.slice(0, count).join('/'), undefined);
    entries.set(whole(path), path.endsWith('/') ? undefined : text);
  }
  switch (question.kind) {
    case 'env':
      return { ...question, value: question.name in env ? env[question.name] : question.name === 'HOME' ? HOME : null };
    case 'path': {
      const path = collapse(question.path);
      return { ...question, value: entries.has(path) ? (entries.get(path) === undefined ? 'folder' : 'file') : null };
    }
    case 'file':
      return { ...question, value: entries.has(collapse(question.path)) ? entries.get(collapse(question.path)) : null };
    case 'glob': {
      let paths = [''];
      for (const part of question.pattern.split('/').slice(1)) {
        paths = paths.flatMap((folder) => {
          if (['', '.', '..'].includes(part)) return [`${folder}/${part}`];
          const start = collapse(folder).replace(/\/?$/, '/');
          const names = [...entries.keys()]
            .filter((path) => path.startsWith(start))
            .map((path) => path.slice(start.length));
          const seen = names.filter((name) => !name.includes('/') && (part.startsWith('.') || !name.startsWith('.')));
          return seen.filter(matcher(part)).map((name) => `${folder}/${name}`);
        });
      }
      return { ...question, value: paths.sort() };
    }
    case 'output':
      return { ...question, value: outputs[question.command] };
    case 'real':
      return { ...question, value: collapse(question.path) };
    case 'links':
      return { ...question, value: [] };
    case 'shell':
    case 'mcp':
      return { ...question, value: null };
    case 'databases':
      return { ...question, value: databases };
    case 'workspace':
      return { ...question, value: { root: cwd, protect, ...(databases.length > 0 && { databases }) } };
  }
}
