import { type Arg, baseName, isLiteral, isOneWord, join, unknown } from '../../../shell/arg.ts';
import { wordsOf } from '../../../shell/rules/arguments.ts';
import type { Options } from '../../../shell/rules/options.ts';
import type { Change, Invocation } from '../../../shell/rules/rule.ts';
import { endsInSlash, inside, kindAt, type Location } from './location.ts';

/** The options with which cp, mv, ln and install say where their sources go, and what becomes of a file there. */
export const PLACEMENT = {
  into: '-t= --target-directory=',
  onto: '-T --no-target-directory',
  backup: '-b --backup[=]',
  suffix: '-S= --suffix=',
};
type PlacementOptions = Pick<Options<keyof typeof PLACEMENT>, 'has' | 'value' | 'operands'>;

export interface Placement {
  source: Arg;
  target: Arg;
  /** Whether this is the source's only possible target. */
  certain: boolean;
}

export interface Placing {
  /** The name that a source gets inside a folder. */
  nameOf?: (source: Arg) => Arg;
  /** A destination that is a link to a folder is replaced, and not entered. */
  replacesLinks?: boolean;
}

/** Where each source of cp, mv, ln or install ends up. */
export function placements(run: Invocation, options: PlacementOptions, placing: Placing = {}): Placement[] {
  const words = wordsOf(run, options.operands);
  const destination = options.value('into') ?? words.at(-1);
  if (destination === undefined) return [];
  // A last argument of several words holds sources too.
  const sources = options.has('into') || !isOneWord(destination) ? words : words.slice(0, -1);
  if (options.has('onto')) return sources.map((source) => ({ source, target: destination, certain: true }));
  return place(run, sources, { path: destination }, { ...placing, into: options.has('into') });
}

/** Puts sources inside `destination` if it is a folder, and otherwise in its place. Allows for both when unsure. */
export function place(
  run: Invocation,
  sources: readonly Arg[],
  destination: Location,
  { nameOf = baseName, replacesLinks, into }: Placing & { into?: boolean } = {},
): Placement[] {
  // After earlier changes, some of a glob's matches may be gone, so their count is unreliable.
  const several = sources.length > 1 && !sources.some((source) => run.changed(source));
  const kind = into || several ? 'folder' : kindAt(run, destination);
  const mayBeLink = replacesLinks && !into && sources.length === 1 && !endsInSlash(destination.path);
  const enters = kind === 'folder' || kind === undefined;
  const replaces = kind !== 'folder' || mayBeLink;
  const certain = !(enters && replaces);
  return sources.flatMap((source) => [
    ...(enters ? [{ source, target: inside(destination.path, nameOf(source)), certain }] : []),
    ...(replaces ? [{ source, target: destination.path, certain }] : []),
  ]);
}

/** What later commands find at a placement's target, if that is sure. */
export function leaving({ source, target, certain }: Placement, leaves: Change['leaves']): Change {
  return certain && isLiteral(source) && isLiteral(target) ? { leaves } : {};
}

/** Names the files to which `--backup` may rename `target`: `target~`, and the numbered `target.~1~`. */
export function changeBackups(run: Invocation, options: PlacementOptions, target: Arg): void {
  if (!options.has('backup') && !options.has('suffix')) return;
  for (const name of backupNames(run, target, options.value('suffix'), '~')) run.change(name, { recursive: true });
}

export function backupNames(run: Invocation, file: Arg, suffix: Arg | undefined, fallback: string): Arg[] {
  const simple = suffix ?? (run.env('SIMPLE_BACKUP_SUFFIX') || fallback);
  return [join(file, simple), join(file, '.~', anyText('N'), '~')];
}

/** The part of a name that a program picks when it runs. */
export function anyText(source: string, pattern = '*'): Arg {
  return unknown(source, { single: true, pattern });
}
