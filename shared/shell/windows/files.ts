import { escapePattern, literalOf, matcher } from '../../pattern.ts';
import { type Arg, baseName, isLiteral, join, textOf, unknown } from '../arg.ts';
import { type Context, doubt, isLocal } from '../context.ts';
import type { Kind } from '../disk.ts';
import { change } from '../effects.ts';
import { LIMITS } from '../limits.ts';
import { mentionAll } from '../mentions.ts';
import { absolute, collapse, folderOf } from '../paths.ts';
import type { Change } from '../rules/rule.ts';
import { Run } from '../run/invocation.ts';
import { outputBefore } from '../run/producers.ts';
import { runProgram } from '../run/programs.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';
import { driveOf, fromWindows } from './paths.ts';

/** The file operations of one command of PowerShell or cmd. All but `place` take paths that `place` gave. */
export class Files {
  constructor(
    readonly cause: string,
    readonly state: State,
    readonly context: Context,
  ) {}

  get cwd(): string | undefined {
    return textOf(this.state.cwd);
  }

  get onWindows(): boolean {
    return this.context.dialect !== 'pwsh';
  }

  /** A spelled path from the root. Both shells drop `..` with the name before it, whatever that links to. */
  place(spelled: Value): Value {
    const whole = absolute(fromWindows(spelled, this, this.onWindows), this.state.cwd) as Value;
    return isLiteral(whole) ? collapse(whole) : { ...whole, single: true };
  }

  kindOf(path: Value): Kind {
    return isLiteral(path) && isLocal(this.context.door) ? this.context.disk.kindOf(path) : undefined;
  }

  /** What a path with wildcards matches. `patternOf` translates a name that has one. */
  expand(path: Value, patternOf: (name: string) => string | undefined): Value[] {
    if (!isLiteral(path)) {
      const isPlain = !/[*?[`]/.test(path.prefix) && !/\\[*?[]/.test(path.pattern ?? '');
      return [isPlain ? path : { ...path, prefix: path.prefix.replace(/[*?[`].*/s, ''), pattern: undefined }];
    }
    let found: Value[] = ['/'];
    for (const name of path.split('/').slice(1)) {
      const pattern = patternOf(name);
      found = found.flatMap((folder) => {
        const spelled = inside(folder, name);
        if (pattern === undefined) return [spelled];
        // The brackets may belong to the working folder's name, which is no pattern.
        return [
          ...this.entries(folder, pattern),
          ...(/[*?]/.test(name) || this.kindOf(spelled) === null ? [] : [spelled]),
        ];
      });
    }
    return found;
  }

  /** The entries of a folder whose names match, hidden ones too. */
  entries(folder: Value, pattern = '*'): Value[] {
    const { disk, door, budget } = this.context;
    budget.spend(1 + disk.size / 8);
    const start = isLiteral(folder) && door.length === 0 ? escapePattern(folder.replace(/\/$/, '')) : undefined;
    if (start !== undefined && !(pattern === '*' && this.#isRoot(start))) {
      const lists = [pattern, ...(/^(?:[*?]|\[[^\]]*\.)/.test(pattern) ? ['.*'] : [])].map((each) =>
        disk.matches(`${start}/${each}`),
      );
      const matches = matcher(pattern);
      const found = lists
        .flatMap((list) => list ?? [])
        .filter((path) => !/\/\.\.?$/.test(path) && matches(baseName(path) as string));
      if (!lists.includes(undefined) && found.length <= LIMITS.items) return [...new Set(found)];
    }
    const patterns = new Set([pattern, pattern.replace(/^\*+\.|^\?/, '.')]);
    return [...patterns].map((each) => inside(folder, unknown(each, { single: true, pattern: each })));
  }

  /** All below a folder whose name matches one of these patterns, and may be of the wanted kind. */
  descendants(folder: Value, patterns: readonly string[], wanted?: 'file' | 'folder'): Value[] {
    if (!isLiteral(folder)) return [{ ...folder, pattern: undefined, within: folder.within ?? withinOf(folder) }];
    const { disk } = this.context;
    const anyIn = (root: string): Value => unknown(`${folder}/**`, { single: true, within: [root] });
    // find may count bytes and not characters, so it only narrows the list down.
    const tests = patterns.flatMap((pattern) => [
      '-o',
      '-name',
      pattern.replace(/\\.|\?|\[(?![a-zA-Z]{2}\])[^\]]*\]/gs, '*'),
    ]);
    const kinds = wanted === 'file' ? ['!', '-type', 'd'] : wanted ? ['!', '-type', 'f'] : [];
    const argv = [
      'find',
      '-H',
      disk.consulted(folder),
      '-mindepth',
      '1',
      ...kinds,
      '(',
      ...tests.slice(1),
      ')',
      '-print0',
    ];
    const made = this.#isRoot(folder) ? undefined : disk.madeBelow(folder);
    const listing = made && outputBefore(argv, { ...this.state, cwd: '/', variables: new Map() }, this.context);
    const matchers = patterns.map(matcher);
    const found = listing
      ?.split('\0')
      .filter((path) => path && matchers.some((matches) => matches(baseName(path) as string)));
    return made && found && found.length <= LIMITS.items ? [...found, ...made.map(anyIn)] : [anyIn(`${folder}/`)];
  }

  change(path: Value, how: Change = {}): void {
    const roots = isLiteral(path) ? [path] : (path.within ?? [path.pattern?.replace(/\/\*$/, '') ?? '']);
    if (how.recursive && this.onWindows && roots.some((root) => driveOf(root) === collapse(root))) {
      const message = `${this.cause} is aimed at a whole drive, which cannot be saved`;
      this.context.findings.gap({ code: 'too-large', message, blocking: true });
    } else change(path, { ...how, cause: this.cause, cwd: this.state.cwd }, this.context);
  }

  write(path: Value, leaves?: Change['leaves']): void {
    this.change(path, { follow: true, leaves });
  }

  /** Windows PowerShell and `del /s` go through junctions, which look like links here. */
  remove(path: Value, follow = false): void {
    if (follow || this.onWindows) this.#changeLinked(path);
    this.change(path, {
      recursive: true,
      destroys: true,
      onlyRemoves: true,
      follow: follow || this.onWindows,
      leaves: 'nothing',
    });
  }

  /** A folder that cannot be renamed is copied and deleted, through its links too. */
  move(source: Value, destination: Value): void {
    this.#changeLinked(source);
    this.like('mv', ['--', source, destination]);
  }

  /** A rename stays in its folder. */
  rename(source: Value, name: Value): void {
    const last = baseName(isLiteral(name) ? name.replaceAll('\\', '/') : unknown(name.source)) as Value;
    this.like('mv', ['-T', '--', source, inside(parentOf(source), last)]);
  }

  /** Changes what a program of the rulebook would, given these arguments. */
  like(program: string, args: readonly Arg[]): void {
    const run = new Run(this.cause, args, this.state, this.context, runProgram);
    this.context.budget.spend(1);
    for (const rule of this.context.interpreter.rulebook.rulesFor(program, args)) rule.apply(run);
  }

  /** Makes the call opaque, and mentions these paths as they were spelled. */
  opaque(why: string, spelled: readonly Value[]): void {
    doubt(this.context, why);
    mentionAll(
      spelled.map((path) => fromWindows(path, this, this.onWindows)),
      this.state,
      this.context,
    );
  }

  #isRoot(path: string): boolean {
    return collapse(path) === '/' || (this.onWindows && driveOf(path) === path);
  }

  #changeLinked(folder: Value): void {
    const { inquiry, findings } = this.context;
    if (!isLiteral(folder) || this.#isRoot(folder) || this.kindOf(folder) !== 'folder') return;
    const links = inquiry.ask({ kind: 'links', pattern: `${escapePattern(folder)}/**` });
    if (links === undefined) findings.guesses.add(`${this.cause} may go through a link inside a folder`);
    for (const link of links ?? [])
      if (this.kindOf(link) !== 'file') this.change(link, { recursive: true, follow: true });
  }
}

export function inside(folder: Value, name: Value): Value {
  return join(folder === '/' ? '' : folder, '/', name) as Value;
}

/** The folder that holds a placed path. A root of `within` that ends in a slash is not itself among the paths. */
export function parentOf(path: Value): Value {
  if (isLiteral(path)) return collapse(folderOf(path));
  const folder = path.pattern === undefined ? undefined : literalOf(folderOf(path.pattern));
  return folder ? collapse(folder) : unknown(path.source, { single: true, within: path.within?.map(folderOf) });
}

function withinOf({ prefix }: { prefix: string }): string[] | undefined {
  return prefix.startsWith('/') ? [folderOf(prefix)] : undefined;
}
