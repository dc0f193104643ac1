import { hasRawBytes } from '../../../shared/format/names.ts';
import type { Change } from '../driver.ts';
import type { Aspect, Writing } from './aspect.ts';
import { asLines, type Git } from './program.ts';
import { commitOfHead } from './refs.ts';
import type { Pinned } from './scope.ts';

/** What the index holds for one path. Its stat data is only a cache, and is left out. */
export interface EntryMeta {
  /** `mode oid stage`: one, or up to three for a conflict. */
  stages: string[];
  flags?: Flag[];
}

const FLAGS = { 'assume-unchanged': 1 << 15, 'intent-to-add': 1 << 29, 'skip-worktree': 1 << 30 };
type Flag = keyof typeof FLAGS;

/** Only `--debug` shows intent-to-add. */
const LISTED = /(\d+ \w+ \d)\t([^\0]*)\0[^\0]*?flags: (\w+)\n/g;
const SUBMODULE = '160000';
const MOST_PATHSPECS = 100;

const pathSets = new WeakMap<string[], Set<string>>();

function inScope({ index }: Pinned, path: string): boolean {
  if (index === true) return true;
  const paths = pathSets.get(index) ?? new Set(index);
  pathSets.set(index, paths);
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (paths.has(path.slice(0, end))) return true;
  }
  return false;
}

export const entries: Aspect<EntryMeta> = {
  prefix: ({ gitDir }) => `${gitDir}/index/`,
  covers: inScope,
  describe: (path) => `staged ${path}`,

  objectsOf: ({ stages, flags }) =>
    flags?.includes('intent-to-add')
      ? []
      : stages.flatMap((stage) => (stage.startsWith(SUBMODULE) ? [] : stage.split(' ').slice(1, 2))),

  async *read(git, scope) {
    const { index } = scope;
    if (index !== true && index.length === 0) return;
    const few = index !== true && index.length <= MOST_PATHSPECS && !index.some(hasRawBytes) ? index : [];
    const listing = await git.text(['--literal-pathspecs', 'ls-files', '-z', '--stage', '--debug', '--', ...few]);
    const found = new Map<string, EntryMeta>();
    for (const [, stage = '', path = '', bits = ''] of listing.matchAll(LISTED)) {
      if (!inScope(scope, path)) continue;
      const flags = (Object.keys(FLAGS) as Flag[]).filter((flag) => Number.parseInt(bits, 16) & FLAGS[flag]);
      const stages = [...(found.get(path)?.stages ?? []), stage];
      found.set(path, flags.length > 0 ? { stages, flags } : { stages });
    }
    for (const [key, meta] of found) yield { key, meta };
  },

  async *write(changes, undo) {
    const committed = await committedSince(undo);
    for (const { key } of changes) {
      if (committed.has(key)) yield { key, status: 'kept', detail: 'a later commit changed it' };
    }
    const writable = changes.filter(({ key }) => !committed.has(key));
    await writeEntries(undo.git, writable);
  },
};

/** Paths committed since the backup. Restoring their old entries would stage a revert. Refs are already restored. */
async function committedSince({ git, checkedOut }: Writing): Promise<Set<string>> {
  const now = await commitOfHead(git);
  if (now === undefined || now === checkedOut) return new Set();
  const query = checkedOut ? ['diff-tree', '-r', '-z', '--name-only', checkedOut] : ['ls-tree', '-rz', '--name-only'];
  return new Set((await git.text([...query, now]).catch(() => '')).split('\0'));
}

async function writeEntries(git: Git, changes: Change<EntryMeta>[]): Promise<void> {
  const having = (flag: Flag): string[] =>
    changes.flatMap(({ key, to }) => (to?.meta.flags?.includes(flag) ? key : []));
  const feed = async (args: string[], records: string[]): Promise<void> => {
    if (records.length > 0) await git.text(args, { input: asLines(records, '\0') });
  };
  // Mode 0 removes every stage of a path.
  const removals = changes.flatMap(({ key, from }) =>
    from ? `0 ${from.meta.stages[0]?.split(' ')[1]} 0\t${key}` : [],
  );
  const additions = changes.flatMap(({ key, to }) =>
    !to || to.meta.flags?.includes('intent-to-add') ? [] : to.meta.stages.map((stage) => `${stage}\t${key}`),
  );
  await feed(['update-index', '-z', '--index-info'], [...removals, ...additions]);
  for (const flag of ['assume-unchanged', 'skip-worktree'] as const) {
    await feed(['update-index', `--${flag}`, '-z', '--stdin'], having(flag));
  }
  const add = ['--literal-pathspecs', 'add', '-N', '-f', '--pathspec-from-file=-', '--pathspec-file-nul'];
  await feed(add, having('intent-to-add'));
}
