import type { Never } from '../format/listed-backup.ts';
import type { Group } from '../lists.ts';
import type { Effect } from '../protocol/planning/effect.ts';
import type { Fact } from '../protocol/planning/fact.ts';
import type { Gap } from '../protocol/planning/gap.ts';
import type { Step } from '../protocol/planning/step.ts';
import type { Findings } from '../shell/findings.ts';
import type { Inquiry } from '../shell/inquiry.ts';
import type { Readers } from '../shell/rules/reader.ts';
import type { Invocation, Rule } from '../shell/rules/rule.ts';
import type { Footprints } from './footprint.ts';

/** The pure half of a kind of state. The other half is its driver, in `sdk/kinds/`. */
export interface Kind {
  /** Tell which commands change this state. Several rules may name one program, and all that claim a command apply. */
  readonly rules?: readonly Rule[];
  /** A command that one of these accepts changes nothing, and no rule is asked about it. */
  readonly readers?: Readers;
  readonly commands?: readonly KindCommands[];
  readonly merges?: readonly Merge[];
  /** Without a footprint, a step is run only if the client's own built-in rules planned it. */
  readonly footprints?: Footprints;
  /** In place of a footprint: why a step of this kind reaches further than the call, if it does. */
  readonly bounded?: { kind: string; refuse(step: Step, bounds: CallBounds): string | undefined };
  /** The variables that its targets pin, since they choose the server. None is a secret. */
  readonly pins?: RegExp;
  /** The variables by which the command of a rule or a model can name the project's own state of this kind. */
  standIns?(inquiry: Inquiry): StandIn[];
  /** The steps for effects that the shell gathers over a whole call, where a rule makes no step of its own. */
  gathered?(findings: Findings): Step[];
  /** What to save before any call that the rules do not fully understand. */
  precautions?(inquiry: Inquiry, findings: Findings): Step[];
  /** What to save before one unknown program, as far as its command line tells. */
  beforeUnknownProgram?(run: Invocation): void;
  /** The paths that hold a step's state, if it is this kind's and lies wholly in files. */
  pathsOf?(step: Step): string[] | undefined;
  /** The programs whose changes to files are undone through this step, and would leave its state torn if written back. */
  writersOf?(step: Step): RegExp | undefined;
  /** What to save before an effect that a watched program reports. `undefined` if the effect is not this kind's. */
  reported?(effect: Effect, call: WatchedCall): Planned | undefined;
}

/** A `word` takes the variable's place in a command, and `pin` puts what it stands for into the steps that result. */
export interface StandIn {
  variable: string;
  word: string;
  pin(step: Step): Step;
}

/** What a call itself names. A refusal is the reason why something lies beyond that. */
export interface CallBounds {
  names(text: string): boolean;
  refusePath(path: string, whole: boolean): string | undefined;
  refuseCommands(command: readonly string[], restore: readonly string[]): string | undefined;
}

/** What is known of a call while it runs. */
export interface WatchedCall {
  /** The call's variables and its project's dotenv files, so that a secret can be kept as a reference. */
  readonly facts: readonly Fact[];
  /** The steps that have been saved, before the call and since, oldest first. */
  readonly steps: readonly Step[];
}

export interface Planned {
  steps: Step[];
  gaps: Gap[];
}

/** How the steps of one kind that a call has found become those of its plan. */
export interface Merge {
  readonly kind: string;
  /** Steps with one door and an equal key are one group. Without this, each step is its own. */
  key?(step: Step): unknown;
  /** The step that takes the place of a group, if any. `call.groups` has those of every kind. */
  join(group: Group<Step>, call: { groups: readonly Group<Step>[]; opaque: boolean }): Step | undefined;
}

/** The different reasons of some steps, as one. */
export function reasonsOf(steps: readonly Step[], most?: number): string {
  return [...new Set(steps.map(({ reason }) => reason))].slice(0, most).join('; ');
}

export interface CommandLimits {
  precaution?: boolean;
  never?: Never;
}

/** The scripts of a step whose items undo takes back one by one. docs/guides/http.md says what each reads and prints. */
export type Itemised = Required<Pick<Step, 'list' | 'command' | 'revert'>>;

/** The shell form of one kind of step. All scripts are POSIX `sh`, and run beyond the step's door. */
export interface KindCommands<Target = never> {
  readonly kind: string;
  /** Writes the backup to standard output, and changes nothing. Undefined for a target with no shell form. */
  command(target: Target, limits?: CommandLimits): string | undefined;
  /** Reads that backup from standard input, and puts it back. */
  restore(target: Target): string | undefined;
  /** A script that fails if `command` would print what the patterns for paths or tables forbid. */
  guard?(target: Target, never: Never): string | undefined;
  /** Without these scripts, the step's state is one item, which the next three members describe. */
  itemised?(target: Target, limits: CommandLimits): Itemised | undefined;
  /** The item's key. By default, the step's reason. */
  name?(target: Target): string;
  /** A filter that takes out of the output what differs between two reads of the same state. `$t` is a folder for it. */
  readonly stable?: string;
  /** A regular expression for the errors of `command` which mean that the state does not exist. */
  readonly gone?: string;
  /** The message of a gap that only these scripts have. The driver's findings take its place. */
  shortfall?(target: Target): string;
}
