import { escapePattern } from '../../../pattern.ts';
import { type Arg, glob, isLiteral, join, prefixOf, textOf } from '../../../shell/arg.ts';
import { pathFrom } from '../../../shell/paths.ts';
import { type Options, type OptionTable, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { GitPlace, GitTarget } from '../target.ts';

/** Follows one subcommand. `args` come after its name. */
export type Subcommand = (repository: Repository, args: readonly Arg[]) => void;

export type Stake = Omit<GitTarget, 'repository'>;

/** Where a repository's own files are. A bare one has no `top`. */
export interface Layout {
  gitDir: string;
  commonDir: string;
  top?: string;
}

/**
 * What a command can make untrue of the facts, and the path at which later commands of the call look for that.
 * `commits` is for a revision that now names another, and `names` for a new one. `index` is for a change to the index alone, by which files become tracked or untracked without being named.
 */
const MARKS = {
  branch: 'HEAD',
  commits: 'refs/heads',
  names: 'refs/tags',
  index: 'index',
  stashes: 'logs/refs/stash',
  settings: 'config',
};
type Mark = keyof typeof MARKS;

/** What git keeps of an operation that it has not finished. */
const UNFINISHED = `MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_AUTOSTASH SQUASH_MSG AUTO_MERGE CHERRY_PICK_HEAD REVERT_HEAD
  REBASE_HEAD sequencer rebase-merge rebase-apply`.split(/\s+/);

/** One git command, and the repository that it works on, as it was before the call. */
export class Repository {
  #layout: { value: Layout | null | undefined } | undefined;

  constructor(
    readonly run: Invocation,
    /** For messages: `git reset`. */
    readonly command: string,
    /** Where git runs, as a path from the shell's own folder. */
    readonly folder: string,
    readonly place: GitPlace,
    /** The options before the subcommand that a query needs as well. */
    private readonly globals: readonly string[],
    /** The call's own `-c` settings, by lower-case name. */
    readonly overrides: ReadonlyMap<string, string>,
  ) {}

  /** `null` if git finds no repository that it can use, and `undefined` if that is not known. */
  get layout(): Layout | null | undefined {
    this.#layout ??= { value: this.#find() };
    return this.#layout.value;
  }

  /** The repository's canonical place: the same for every command of a call, whichever folder it runs in. */
  get target(): GitPlace {
    const { gitDir, top } = this.layout ?? {};
    return gitDir ? { cwd: top ?? gitDir, gitDir, ...(top && { workTree: top }) } : this.place;
  }

  /** An option that the table lacks may widen what the command changes, so it makes the command opaque. */
  options<Name extends string>(args: readonly Arg[], table: OptionTable<Name>): Options<Name> {
    const options = parseOptions(args, table);
    const stranger = options.unknown.find((option) => !option.startsWith('--no-'));
    if (stranger !== undefined) this.unsure(`no rule knows ${this.command} ${stranger}`);
    else if (options.uncertain) this.unsure(`an argument of ${this.command} is known only when it runs`);
    return options;
  }

  /** Makes the command opaque, with the whole work tree as a precaution. */
  unsure(why: string): void {
    this.run.opaque(why);
    const { commonDir, top } = this.layout ?? {};
    // A linked worktree's refs lie elsewhere.
    if (commonDir && top && !commonDir.startsWith(`${top}/`)) this.run.mention(commonDir);
    this.run.mention(this.layout?.top ?? this.layout?.gitDir ?? pathFrom(this.folder, this.place.workTree ?? '.'));
  }

  /** Like `unsure`, for something that git could be asked. In text-only analysis it counts as a known change. */
  untold(why: string): void {
    if (this.run.textOnly) this.run.change(this.folder, { covered: true, metadata: true });
    else this.unsure(why);
  }

  /** For a command that destroys files, none of which is known. A remote home folder is too wide a guess. */
  changeEverything(): void {
    const top = this.layout?.top ?? pathFrom(this.folder, this.place.workTree ?? '.');
    if (!['.', './'].includes(this.run.resolve(top) ?? '.')) this.run.change(top, { recursive: true });
  }

  /** An operand as a path from the shell's own folder. */
  path(operand: Arg): Arg {
    return this.folder === '.' || prefixOf(operand).startsWith('/') ? operand : join(this.folder, '/', operand);
  }

  ask(...args: readonly Arg[]): string | undefined {
    return this.run.output(['git', ...this.globals, ...args]);
  }

  /** The paths that a query with `-z` prints. */
  list(...args: readonly Arg[]): string[] | undefined {
    return this.ask(...args)
      ?.split('\0')
      .filter(Boolean);
  }

  /** The paths among a query's output that a pattern for `grep` picks, where all of it would be too long. */
  pick(pattern: string, ...args: readonly Arg[]): string[] | undefined {
    const script = `git "$@" | tr '\\0' '\\n' | grep '${pattern}'`;
    return this.run
      .output(['sh', '-c', script, 'sh', ...this.globals, ...args])
      ?.split('\n')
      .filter(Boolean);
  }

  /** The id that a revision had before the call. `null` if it named nothing. */
  resolve(revision: Arg | undefined): string | null | undefined {
    const name = revision === '-' ? '@{-1}' : textOf(revision);
    if (name === undefined || name.startsWith('-')) return undefined;
    const output = this.ask('rev-parse', '-q', '--verify', name)?.trim();
    return output === undefined ? undefined : /^[0-9a-f]+$/.test(output) ? output : null;
  }

  /** Whether a word that could be a path is a revision when the command runs, given what it named before the call. */
  isRevision(id: string | null | undefined): boolean | undefined {
    if (id === undefined || this.changed('commits')) return undefined;
    return id !== null || (this.changed('names') ? undefined : false);
  }

  /** A setting's values. The last one takes effect. */
  setting(name: string): string[] | undefined {
    const own = this.overrides.get(name.toLowerCase());
    return own === undefined ? this.list('config', '-z', '--get-all', name) : [own];
  }

  /** The lines `name value` of the settings whose lower-case names match. */
  settings(pattern: string): string[] {
    const overridden = [...this.overrides].filter(([name]) => new RegExp(pattern).test(name));
    const stored = this.ask('config', '--get-regexp', pattern)?.split('\n').filter(Boolean) ?? [];
    return [...stored, ...overridden.map((pair) => pair.join(' '))];
  }

  /** Whether a setting that widens the command may be on. An earlier command of the call may have set any of them. */
  isOn(...patterns: string[]): boolean {
    const lines = this.settings(`^(${patterns.join('|').replaceAll(/\.(?!\*)/g, '\\.')})$`);
    const last = new Map(lines.map((line) => [line.split(' ', 1)[0], line]));
    return this.changed('settings') || [...last.values()].some((line) => !/ (?:false|no|off|0|)$/i.test(line));
  }

  /** The repository of a submodule, by its path from the top. `undefined` if it is not checked out. */
  submodule(path: string): Repository | undefined {
    const cwd = `${this.layout?.top}/${path}`;
    const inner = new Repository(this.run, this.command, cwd, { cwd }, ['-C', cwd], this.overrides);
    return inner.layout?.top === cwd ? inner : undefined;
  }

  changed(mark: Mark): boolean {
    return this.layout ? this.run.changed(`${this.layout.commonDir}/${MARKS[mark]}`) : this.run.afterChanges;
  }

  mark(...marks: Mark[]): void {
    const { commonDir } = this.layout ?? {};
    for (const mark of commonDir ? marks : []) this.run.change(`${commonDir}/${MARKS[mark]}`, { covered: true });
  }

  /** `what` ends the sentence that starts with the command. */
  save(stake: Stake, what: string, precaution = false): void {
    // Don't block a command that will find no repository, or that loses nothing beyond a door that may not open.
    const harmless = this.layout === null || (this.run.door.length > 0 && !stake.drops?.length && !stake.stashes);
    if (this.layout) this.runsHooks('reference-transaction', ...(stake.index ? ['post-index-change'] : []));
    this.run.step({
      kind: 'git',
      target: { repository: this.target, ...stake } satisfies GitTarget,
      reason: `${this.command} ${what}`,
      precaution: precaution || harmless,
    });
  }

  /** Names files of git's own, in the folder that all worktrees share. */
  changeOwn(...names: string[]): void {
    const { commonDir } = this.layout ?? {};
    for (const name of commonDir ? names : []) this.run.change(`${commonDir}/${name}`, { recursive: true });
  }

  /** The command may start, go on with or abandon a merge, a rebase or the like. */
  changeUnfinished(only = /./): void {
    const { gitDir } = this.layout ?? {};
    for (const name of gitDir ? UNFINISHED.filter((each) => only.test(each)) : []) {
      this.run.change(`${gitDir}/${name}`, { recursive: true });
    }
  }

  /** Makes the command opaque if the repository may have one of these hooks, since a hook can do anything. */
  runsHooks(...names: string[]): void {
    const { layout, run } = this;
    if (layout === null) return;
    if (layout === undefined) {
      this.untold(`the hooks that ${this.command} runs are not known`);
      return;
    }
    if (this.overrides.get('core.hookspath') === '/dev/null') return;
    // The client's queries run with hooks turned off, which shows as one more value.
    const configured = this.setting('core.hooksPath')?.findLast((path) => path !== '/dev/null');
    const usual = `${layout.commonDir}/hooks`;
    const folder = configured?.replace(/^(?![/~])/, () => `${layout.top ?? layout.gitDir}/`) ?? usual;
    const unknown = folder.startsWith('~') || run.changed(usual);
    const present = unknown ? undefined : run.expand(glob(`${escapePattern(folder)}/*`));
    const hook = names.find((name) => present?.some((path) => path.endsWith(`/${name}`)) ?? true);
    if (hook) this.unsure(`${this.command} may run the repository's ${hook} hook`);
  }

  #find(): Layout | null | undefined {
    const query = ['--absolute-git-dir', '--path-format=absolute', '--git-common-dir', '--show-toplevel'];
    const [gitDir, commonDir, top] = this.ask('rev-parse', ...query)?.split('\n') ?? [];
    const madeHere = this.run.changed(`${this.folder}/.git/objects`);
    if (gitDir === '') return this.run.afterChanges ? undefined : null;
    if (!gitDir?.startsWith('/') || !commonDir?.startsWith('/')) return undefined;
    return madeHere && top !== this.place.cwd ? undefined : { gitDir, commonDir, ...(top && { top }) };
  }
}

/** A full name, or the folder of the names that a pattern may match. */
export function refsMatching(pattern: string): string {
  const wild = pattern.search(/[*\s]/);
  return wild < 0 ? pattern : pattern.slice(0, pattern.lastIndexOf('/', wild) + 1);
}

/** Full names for refs that a command gives by short name. An unknown name stands for all refs under `prefix`. */
export function refsNamed(prefix: string, names: readonly (Arg | undefined)[]): string[] {
  return names.map((name) =>
    isLiteral(name) && /^[^\s@*-][^\s*]*$/.test(name) && !name.includes('@{') ? prefix + name : prefix,
  );
}

/** The revisions among these that the driver can look up before the call. */
export function revisions(repository: Repository, ...args: readonly (Arg | undefined)[]): string[] {
  if (repository.changed('commits')) return [];
  return args
    .map((arg) => (arg === '-' ? '@{-1}' : arg))
    .filter((arg): arg is string => isLiteral(arg) && /^[^-\s]\S*$/.test(arg));
}
