import type { FilePath } from '../protocol/file-path.ts';
import type { Gap } from '../protocol/planning/gap.ts';
import type { Verdict } from '../protocol/planning/plan.ts';
import type { Hop, Step } from '../protocol/planning/step.ts';
import type { Arg } from './arg.ts';

/** The file effects of a call behind one door. */
export interface FileEffects {
  door: readonly Hop[];
  paths: Map<string, FilePath>;
  /** The programs that cause these effects. */
  causes: Set<string>;
}

/** An absolute path that an opaque command may have to do with. */
export interface Mention {
  door: readonly Hop[];
  path: Arg;
  /** `word`: a bare word, which may be no path at all. `folder`: where the command runs. */
  as: 'path' | 'word' | 'folder';
  /** The path is a whole argument. A path inside code is often only the start of another. */
  given?: true;
}

/** A run of a program, such as one that made the call opaque. */
export interface Suspect {
  readonly program: string;
  readonly args: readonly Arg[];
  readonly cwd: string | undefined;
  readonly door: readonly Hop[];
  /** The variables that the call itself set for it, or removed (`null`). */
  readonly assigned?: ReadonlyMap<string, string | null | undefined>;
}

const MOST_MENTIONS = 256;

/** All that the commands of a call were found to do. */
export class Findings {
  readonly files = new Map<string, FileEffects>();
  readonly steps = new Map<string, Step>();
  readonly gaps = new Map<string, Gap>();
  readonly mentions = new Map<string, Mention>();
  /** Every program that the call may run, in order. */
  readonly runs: Suspect[] = [];
  /** Why the call is opaque. */
  readonly doubts = new Set<string>();
  /** Assumptions that the analysis made. They make a call opaque only if it changes something. */
  readonly guesses = new Set<string>();
  /** The programs that the doubts are about. `undefined` stands for doubts about no particular program. */
  readonly suspects = new Set<Suspect | undefined>();
  /** Something changes, even if there is nothing to save. */
  writes = false;
  /** A command may use the network or wait, although it changes nothing. */
  reachesOut = false;
  /** A command was started with `&`, and no `wait` has followed. */
  leavesJobs = false;
  /** Something unknown affected the findings, so asking the open questions is worth a round trip. */
  guessed = false;
  /** Where the last PowerShell may have been when it ended. `null` is a folder that is not known. */
  powerShellFolders: (string | null)[] = [null];
  /** The call was opaque before any question was open, so no answer will change that. */
  surelyOpaque = false;

  get verdict(): Verdict {
    if (this.doubts.size > 0) return 'opaque';
    return this.writes ? 'known' : 'read-only';
  }

  get mentionsFull(): boolean {
    return this.mentions.size >= MOST_MENTIONS;
  }

  /** Makes the call opaque. `final` says that no answer to a question can clear this up. */
  doubt(why: string, final: boolean, suspect?: Suspect): void {
    this.suspects.add(suspect);
    this.doubts.add(why);
    this.writes = true;
    this.guessed = true;
    this.surelyOpaque ||= final;
  }

  /**
   * Merges the findings of another reading of the call. That one may be wrong, so its `unresolved` gaps don't block.
   */
  include(other: Findings): void {
    for (const { door, paths, causes } of other.files.values()) {
      const effects = this.#effectsBehind(door);
      for (const [key, path] of paths) effects.paths.set(key, { ...effects.paths.get(key), ...path });
      for (const cause of causes) effects.causes.add(cause);
    }
    for (const step of other.steps.values()) this.step(step);
    for (const gap of other.gaps.values()) this.gap({ ...gap, blocking: gap.blocking && gap.code !== 'unresolved' });
    for (const mention of other.mentions.values()) this.mention(mention);
    for (const why of other.doubts) this.doubts.add(why);
    const keyOf = (run?: Suspect): string => JSON.stringify([run?.program, run?.args, run?.cwd, run?.door]);
    const known = new Set([...this.suspects].map(keyOf));
    for (const suspect of other.suspects) if (!known.has(keyOf(suspect))) this.suspects.add(suspect);
    for (const flag of ['writes', 'reachesOut', 'leavesJobs', 'guessed', 'surelyOpaque'] as const)
      this[flag] ||= other[flag];
  }

  #effectsBehind(door: readonly Hop[]): FileEffects {
    const key = JSON.stringify(door);
    const effects = this.files.get(key) ?? { door, paths: new Map(), causes: new Set() };
    this.files.set(key, effects);
    return effects;
  }

  file(door: readonly Hop[], path: FilePath, cause: string): void {
    const effects = this.#effectsBehind(door);
    const key = `${path.glob ? 'glob' : 'path'} ${path.metadata ? 'metadata' : 'content'} ${path.path}`;
    effects.paths.set(key, { ...effects.paths.get(key), ...path });
    effects.causes.add(cause);
  }

  step(step: Step): void {
    const key = JSON.stringify([step.kind, step.door, step.target]);
    const earlier = this.steps.get(key);
    if (!earlier || earlier.precaution) this.steps.set(key, step);
    this.writes = true;
  }

  gap(gap: Gap): void {
    const key = `${gap.code} ${gap.message}`;
    if (!this.gaps.get(key)?.blocking) this.gaps.set(key, gap);
    this.writes = true;
  }

  mention(mention: Mention): void {
    if (!this.mentionsFull) this.mentions.set(JSON.stringify(mention), mention);
  }
}
