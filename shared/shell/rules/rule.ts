import type { FilePath } from '../../protocol/file-path.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import type { GapCode } from '../../protocol/planning/gap.ts';
import type { Hop } from '../../protocol/planning/step.ts';
import type { ProjectDatabase } from '../../protocol/servers/database.ts';
import type { Arg } from '../arg.ts';
import type { Dialect } from '../dialect.ts';

/**
 * What some programs change. A rule is asked only about commands that the read-only table does not clear, and one that
 * reports nothing says that the command changes nothing.
 *
 * @example
 * const shred: Rule = {
 *   programs: ['shred'],
 *   apply(run) {
 *     const options = parseOptions(run.args, { other: '-f -u -z -n=' });
 *     understood(run, options.unknown);
 *     for (const path of options.operands) run.change(path, { follow: true, destroys: true });
 *   },
 * };
 */
export interface Rule {
  /** Base names. `python` also stands for `python3` and `python3.12`, unless a rule names those. */
  readonly programs: readonly string[];
  /** For a rule that knows only some subcommands. A command that no rule claims is opaque. */
  claims?(args: readonly Arg[]): boolean;
  apply(run: Invocation): void;
}

/**
 * One run of a program, as a rule sees it.
 *
 * Every lookup gives `null` for what does not exist and `undefined` for what is not known, and a rule must allow for
 * the worst on `undefined`. A lookup may become a question to the client, after which the rule runs again: so look up
 * only what matters, and keep no state. Relative paths start at `cwd`. Lookups allow for earlier commands of the call.
 */
export interface Invocation {
  /** The program's base name. */
  readonly program: string;
  /** The program as the call spells it: `pip`, `.venv/bin/pip`. */
  readonly spelled: string;
  /** The arguments, without the program. */
  readonly args: readonly Arg[];
  /** Absolute, except beyond ssh or in a container, where `.` is the folder in which a command starts there. */
  readonly cwd: string | undefined;
  /** Outermost first; empty for this machine and this user. */
  readonly door: readonly Hop[];
  /** The command is judged by its text alone, as by `classify`: no lookup is answered, and no plan is made. */
  readonly textOnly: boolean;
  /** Earlier commands of the call may have changed something, so a capture will not see what this command sees. */
  readonly afterChanges: boolean;
  /** The variables of its environment that the call itself set, or removed (`null`). */
  readonly assigned: ReadonlyMap<string, string | null | undefined>;
  /** The file behind `< file` or `cat file |`. */
  readonly stdinFile: string | undefined;
  /** The program on this machine whose output is piped in, if its words and folder are all known. */
  readonly stdinCommand: { argv: readonly string[]; cwd: string } | undefined;
  /** What the client has told so far, for finding where a word came from. */
  readonly facts: readonly Fact[];

  /** A variable of its environment: the call's own, or else the agent's. */
  env(name: string): string | null | undefined;
  /** Like `env`, for a variable that stands in text which it runs. The agent's shell may have one that the hook lacks. */
  expands(name: string): string | null | undefined;
  /** The command's whole standard input. Empty when the call gives it none. */
  stdin(): string | undefined;
  /** The command's standard input, or what is known of it when its text is unknown. */
  input(): Arg;
  /** Whether earlier commands of the call may have changed anything at, below or above a path. */
  changed(path: Arg): boolean;
  /** A path as a target spells it. Asks nothing. */
  resolve(path: Arg): string | undefined;
  /** What is at a path, after following links. */
  kindOf(path: Arg): 'file' | 'folder' | 'other' | null | undefined;
  /**
   * The words that an argument stands for, spelled as the program gets them. A glob with no match is its own text.
   * Matches that earlier commands may have made or removed are all included.
   */
  expand(arg: Arg): string[] | undefined;
  /** A file's text, also when the call wrote it earlier. */
  read(path: Arg): string | null | undefined;
  /** What a local, provably read-only command printed *before the call*, in `cwd`: `['tar', '-tf', archive]`. */
  output(argv: readonly Arg[]): string | undefined;
  /** Like `output`, for a question about this machine that has one answer for every user, so also behind sudo. */
  systemOutput(argv: readonly Arg[]): string | undefined;
  /** The database servers that the project names, seen from `cwd`. */
  databases(): ProjectDatabase[] | undefined;

  /** Names a path that it may change, remove or create. One that is not known is widened, or becomes a gap. */
  change(path: Arg, how?: Change): void;
  /** Names state of another kind. Equal steps are merged; the planner adds `command` and `restore`. */
  step(step: RuleStep): void;
  /** Names state that cannot be saved. `blocking` only when the command surely destroys it. */
  gap(code: GapCode, message: string, blocking: boolean): void;
  /**
   * Reports that the command may change more than the rule can name. The standing set and the paths that the command
   * mentions are then saved too.
   */
  opaque(why: string): void;
  /** Reports an assumption, which makes the call opaque only if it changes something. */
  guess(why: string): void;
  /**
   * Reports that the command may use the network, so it is never run before a call to get its output, even if
   * read-only.
   */
  reachesOut(): void;

  /** Names a path that an opaque command may change, beside those in its arguments. */
  mention(path: Arg): void;
  /** Mentions the paths that some code or other text names. */
  mentionIn(text: string): void;

  /** Reports that the command runs another program. */
  exec(argv: readonly Arg[], nested?: Nested): void;
  /** Reports that the command runs text in a new shell. */
  script(text: Arg | undefined, nested?: NestedScript): void;
}

export interface Change extends Pick<FilePath, 'recursive' | 'follow' | 'metadata' | 'moved'> {
  /** The command certainly removes or overwrites what is there, so a path with no known bound is a blocking gap. */
  destroys?: boolean;
  /** The command creates nothing new at the path. */
  onlyRemoves?: boolean;
  /** With `recursive`: the command also writes through the links to files that are inside the folder. */
  throughLinks?: boolean;
  /** What later commands of the call find there. Left out, they know nothing about it. */
  leaves?: Leaves;
  /** A step of another kind saves it, so only later commands of the call are told. */
  covered?: boolean;
  /** Hops beyond the command's own door, as for `scp`. The path is then not taken from `cwd`. */
  hops?: readonly Hop[];
}

/** `linkTo` is a link's text, so a relative one starts at the link's folder. A hard link is an absolute `linkTo`. */
export type Leaves = 'nothing' | 'folder' | { text: string } | { linkTo: Arg } | { movedFrom: Arg } | { copyOf: Arg };

export interface RuleStep {
  kind: string;
  target: Record<string, unknown>;
  /** For a person: "git reset --hard discards uncommitted work". */
  reason: string;
  /** The command is not known to change this state. The step is then tier 3, and otherwise tier 2. */
  precaution?: boolean;
  /** Hops beyond the command's own door. */
  hops?: readonly Hop[];
}

/** How a nested command differs from the one that runs it. */
export interface Nested {
  cwd?: Arg;
  /** Set on top of the environment; `null` removes. */
  env?: Readonly<Record<string, Arg | null>>;
  /** What becomes of the rest of the environment. Beyond any hop but sudo it is always `unknown`. */
  inherit?: 'all' | 'none' | 'unknown';
  /** Added to the door. No fact about this machine applies beyond any hop but sudo. */
  hop?: Hop;
  /** In place of the command's own standard input. */
  stdin?: Arg;
  /** The nested command may run any number of times, or not at all. */
  maybe?: boolean;
  /** The nested command keeps running after the outer one has ended. */
  detached?: boolean;
  /** The nested command's output is the outer command's whole output. */
  transparent?: boolean;
}

export interface NestedScript extends Nested {
  /** The shell that runs it, `sh` unless given. `login` is a user's own, which may be bash or zsh. */
  dialect?: Dialect | 'login';
  /** `$0`, `$1` and so on. */
  args?: readonly Arg[];
  /** Turned on from the start, by their names for `set -o` and `shopt`. */
  options?: readonly string[];
  /** The text is from a file, which has branches for many uses: this call is not sure to destroy what they do. */
  stored?: boolean;
}

/** All that the interpreter knows of programs. */
export interface Rulebook {
  rulesFor(program: string, args: readonly Arg[]): readonly Rule[];
  /** In `argv`, `undefined` is one word that is known only when the call runs. */
  isReadOnly(argv: readonly (string | undefined)[]): boolean;
  /** Whether a read-only command stays on this machine, and ends by itself. */
  isLocalProducer(argv: readonly (string | undefined)[]): boolean;
  /** For a program that is named by its path, which may be a script. */
  runExecutable(run: Invocation): void;
  beforeUnknownProgram(run: Invocation): void;
}
