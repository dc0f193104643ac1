import { escapePattern, literalOf, matcher, nameMatcher } from '../pattern.ts';
import { type Arg, glob, isLiteral, join, patternOf, prefixOf, unknown } from './arg.ts';
import type { Inquiry } from './inquiry.ts';
import { ancestorsOf, collapse, FRESH, folderOf, isWithin, namesOf, tidy } from './paths.ts';

export type Kind = 'file' | 'folder' | 'other' | null | undefined;
/** A file's text at one moment of the call. It is looked up only if someone needs it. */
export type Text = () => string | null | undefined;

/** What a change left at a path. */
export interface Left {
  kind?: 'folder' | 'file' | 'nothing';
  text?: Text;
  /** The text lists paths that lie in or below these. */
  within?: readonly string[];
}

/** A change to whatever a pattern matches. */
interface Sweep {
  names: NameTest[];
  folder: string;
  time: number;
  /** The change may have created new names. */
  adds: boolean;
}

type NameTest = (name: string) => boolean;

const MOST_SWEEPS = 64;
const MOST_RESOLVED = 100;
const MOST_ALIASES = 16;
const UNSURE = { kind: undefined } satisfies Left;

/**
 * This machine's files as a command of the call finds them: the facts, which describe the time before the call, under
 * what earlier commands changed. Any of those may have failed or been skipped, so what they removed is merely unknown.
 * All paths are absolute.
 */
export class Disk {
  readonly #left = new Map<string, Left & { time: number }>();
  /** When each path was last replaced, which makes everything below it unknown. */
  readonly #replaced = new Map<string, number>();
  /** Every changed path and every folder above one. */
  readonly #stirred = new Set<string>();
  readonly #stirredBelow = new Set<string>();
  readonly #sweeps: Sweep[] = [];
  readonly #links = new Map<string, Arg[]>();
  /** When the facts about a path were last relied on, after a change to another. */
  readonly #consulted = new Map<string, number>();
  #time = 0;
  #freshNames = 0;

  constructor(private readonly inquiry: Inquiry) {}

  /** A name that nothing had before the call. */
  freshName(): string {
    return `${FRESH}${++this.#freshNames}${FRESH}`;
  }

  isFresh(text: string): boolean {
    return this.#freshNames > 0 && text.includes(FRESH);
  }

  /** Records a change of only mode, owner or times. */
  stir(path: string, recursive = false): void {
    const key = collapse(path);
    for (const each of [...ancestorsOf(key), key]) this.#stirred.add(each);
    if (recursive) this.#stirredBelow.add(key);
  }

  record(path: string, left: Left): void {
    const key = collapse(path);
    this.stir(key);
    this.#left.set(key, { ...left, time: ++this.#time });
    if (left.kind !== 'folder') this.#replaced.set(key, this.#time);
  }

  recordPattern(pattern: string, adds: boolean): void {
    const folder = collapse(folderOf(prefixOf(glob(pattern))));
    this.stir(folder);
    if (this.#sweeps.length >= MOST_SWEEPS) this.record(folder, UNSURE);
    else this.#sweeps.push({ names: namesOf(pattern).map(matcher), folder, time: ++this.#time, adds });
  }

  /** From now on, `path` may lead to `target`. */
  link(path: string, target: Arg): void {
    const key = collapse(path);
    const targets = [...(this.#links.get(key) ?? []), target];
    this.#links.set(key, targets.length > MOST_ALIASES ? [unknown('one of many links'), target] : targets);
  }

  /** Where the links lead that the call made or moved into a folder. */
  linksBelow(folder: string): Arg[] {
    return [...this.#links].flatMap(([path, targets]) => (isWithin(path, folder) ? targets : []));
  }

  /** The other paths that `path` may stand for, through links that the call made or moved. */
  aliases(path: Arg, follow: boolean): Arg[] {
    if (this.#links.size === 0) return [];
    const found = [path];
    for (const each of found) {
      if (found.length > MOST_ALIASES) return [...found.slice(1), unknown('a chain of links')];
      found.push(...this.#throughLinks(each, follow));
    }
    return found.slice(1);
  }

  /** Whether the call may have changed anything at, below or above a path. */
  touched(path: string): boolean {
    const key = collapse(path);
    if (this.#stirred.has(key) || this.leftAt(key)) return true;
    return ancestorsOf(key).some((folder) => this.#stirredBelow.has(folder));
  }

  /** Notes that what is at or below a path is about to be taken from the facts, if the call has left it alone. */
  consulted(path: string, time = this.#time): string {
    const key = collapse(path);
    if (time > (this.#consulted.get(key) ?? 0) && !this.isFresh(key)) this.#consulted.set(key, time);
    return path;
  }

  /** Whether a consulted path may have been changed before, by another name that a link from before the call gives it. */
  mayBeStale(): boolean {
    const latest = [...this.#consulted.values()].reduce((a, b) => Math.max(a, b), 0);
    const earlier = [...this.#left, ...this.#sweeps.map((sweep) => [sweep.folder, sweep] as const)].filter(
      ([path, { time }]) => time <= latest && !this.isFresh(path),
    );
    if (earlier.length === 0) return false;
    // With very many paths, resolve only their folders.
    const many = earlier.length + this.#consulted.size > MOST_RESOLVED;
    const real = (path: string): string | undefined => {
      const asked = many ? collapse(folderOf(path)) : path;
      const found = this.inquiry.ask({ kind: 'real', path: asked });
      return found ? collapse(`${found}/${path.slice(asked.length)}`) : undefined;
    };
    const overlap = (a: string, b: string): boolean => isWithin(a, b) || isWithin(b, a);
    const changed = earlier.map(([path, { time }]) => ({ path, time, place: real(path) }));
    const consulted = [...this.#consulted].map(([path, time]) => ({ path, time, place: real(path) }));
    const linked = changed.filter(({ path, place }) => place !== path);
    if (linked.length * consulted.length > MOST_RESOLVED ** 3) return true;
    return consulted.some((read) =>
      (read.place === read.path ? linked : changed).some(
        ({ path, time, place }) =>
          time <= read.time && !overlap(path, read.path) && (!place || !read.place || overlap(place, read.place)),
      ),
    );
  }

  kindOf(path: string): Kind {
    const left = this.leftAt(path);
    if (left) return left.kind === 'nothing' ? undefined : left.kind;
    const asked = this.#askable(path);
    return typeof asked === 'string' ? this.inquiry.ask({ kind: 'path', path: asked }) : asked;
  }

  text(path: string): Text {
    const left = this.leftAt(path);
    if (left) return left.text ?? (() => undefined);
    const asked = this.#askable(path);
    const time = this.#time;
    return () =>
      typeof asked === 'string' ? this.inquiry.ask({ kind: 'file', path: this.consulted(asked, time) }) : asked;
  }

  /** What a pattern matched before the call, and what the call may have added to that. */
  matches(pattern: string): string[] | undefined {
    const spelledFolder = folderOf(prefixOf(glob(pattern)));
    const folder = this.consulted(collapse(spelledFolder));
    const before = (): string[] | undefined => {
      const found = this.isFresh(pattern) ? null : this.inquiry.ask({ kind: 'glob', pattern });
      return found === null ? [] : found;
    };
    if (!this.touched(folder)) return before();
    const overlaps = (sweep: Sweep): boolean => isWithin(sweep.folder, folder) || isWithin(folder, sweep.folder);
    if (pattern.includes('/..') || this.#sweeps.some((sweep) => sweep.adds && overlaps(sweep))) return undefined;

    const tests = namesOf(pattern).map(nameMatcher);
    const depth = namesOf(folder).length;
    const added: string[] = [];
    for (const [key, { kind }] of this.#left) {
      const names = namesOf(key);
      if (kind === 'nothing' || !names.every((name, at) => tests[at]?.(name) ?? true)) continue;
      if (names.length >= tests.length) {
        added.push(spelledFolder + names.slice(depth, tests.length).join('/') + (pattern.endsWith('/') ? '/' : ''));
      } else if (kind === undefined || this.#links.has(key)) return undefined;
    }
    const found = before();
    return found && [...new Set([...found, ...added])].sort();
  }

  /** The paths in a folder at which the call may have put something, or `undefined` if they cannot be listed. */
  madeBelow(folder: string): string[] | undefined {
    const overlaps = (sweep: Sweep): boolean => isWithin(sweep.folder, folder) || isWithin(folder, sweep.folder);
    if (this.leftAt(folder) || this.#sweeps.some((sweep) => sweep.adds && overlaps(sweep))) return undefined;
    return [...this.#left].flatMap(([path, { kind }]) => (kind !== 'nothing' && isWithin(path, folder) ? path : []));
  }

  /** How many paths the call has changed. */
  get size(): number {
    return this.#left.size;
  }

  /** What the call left at a path, or `undefined` if the facts still hold there. */
  leftAt(path: string): Left | undefined {
    if (this.#time === 0) return undefined;
    const key = collapse(path);
    const own = this.#left.get(key);
    const since = own?.time ?? 0;
    if (ancestorsOf(key).some((folder) => (this.#replaced.get(folder) ?? 0) > since)) return UNSURE;
    const names = namesOf(key);
    const swept = ({ names: tests, time }: Sweep): boolean =>
      time > since && tests.length <= names.length && tests.every((test, at) => test(names[at] as string));
    return this.#sweeps.some(swept) ? UNSURE : own;
  }

  /** The path to ask the client about; `null` if nothing can be there, and `undefined` if its answer would mislead. */
  #askable(path: string): string | null | undefined {
    const climb = path.indexOf('/..');
    if (climb > 0 && this.leftAt(path.slice(0, climb))) return undefined;
    return this.isFresh(path) ? null : path.replace(/(?<=.)\/$/, '');
  }

  #throughLinks(path: Arg, follow: boolean): Arg[] {
    const pattern = patternOf(path);
    if (pattern === undefined) return [];
    const names = tidy(pattern).split('/').slice(1);
    const found: Arg[] = [];
    for (let count = 1; count <= names.length - (follow ? 0 : 1); count++) {
      if (names[count - 1] === '') continue;
      const rest = count < names.length ? `/${names.slice(count).join('/')}` : '';
      for (const target of this.#targetsAt(`/${names.slice(0, count).join('/')}`)) {
        const tail = literalOf(rest) ?? glob(rest);
        found.push(isLiteral(target) && !isLiteral(tail) ? glob(escapePattern(target) + rest) : join(target, tail));
      }
    }
    return found;
  }

  #targetsAt(pattern: string): Arg[] {
    const literal = literalOf(pattern);
    if (literal !== undefined) return this.#links.get(collapse(literal)) ?? [];
    const depth = namesOf(pattern).length;
    const matches = matcher(collapse(pattern));
    return [...this.#links].flatMap(([key, targets]) => (namesOf(key).length === depth && matches(key) ? targets : []));
  }
}
