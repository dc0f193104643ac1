import { escapePattern } from '../pattern.ts';
import type { FilePath } from '../protocol/file-path.ts';
import type { Hop } from '../protocol/planning/step.ts';
import { type Arg, glob, isLiteral, patternOf, prefixOf, show, type Unknown } from './arg.ts';
import { type Context, doubt, isLocal } from './context.ts';
import type { Left, Text } from './disk.ts';
import { absolute, collapse, FRESH, folderOf, REMOTE_HOME, spellTarget, tidy } from './paths.ts';
import type { Change, Leaves } from './rules/rule.ts';

/** Devices that can be written to without losing data. */
const SINKS = /^\/dev\/(?:null|zero|full|u?random|tty|console|std(?:in|out|err)|(?:fd|pts)\/\d+)$/;
const DISKS = /^\/dev\/(?:[hsv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper\/|md\d|dm-|loop\d)/;
const KERNEL = /^\/(?:dev|proc|sys)\/(?!shm\/)/;

export interface Effect extends Change {
  /** The program, for the step's reason. */
  cause: string;
  cwd: Arg;
  /** The path is a pattern for names that the command may make up. */
  creates?: boolean;
}

export function isSink(path: Arg): boolean {
  return isLiteral(path) && SINKS.test(path);
}

/** Records that a command may change a path: for the plan, and for the commands after it. */
export function change(path: Arg, effect: Effect, context: Context): void {
  if (isSink(path)) return;
  context.findings.writes = true;
  if (path === '') return;
  const door = [...context.door, ...(effect.hops ?? [])];
  const remote = (effect.hops ?? []).length > 0;
  const whole = absolute(
    remote && isLiteral(path) ? path.replace(/^~(?=\/|$)/, '.') : path,
    remote ? REMOTE_HOME : effect.cwd,
  );
  context.budget.spend(1);
  if (!isLocal(door)) {
    save(whole, effect, door, context);
    return;
  }
  const aliases = context.disk.aliases(whole, effect.follow === true);
  for (const each of [whole, ...aliases]) save(each, effect, door, context);
  for (const alias of aliases) remember(alias, { ...effect, leaves: undefined }, context);
  remember(whole, effect, context);
}

/** Text that a command wrote. Whoever reads it after leaving the command's branch may be reading something else. */
export function writtenText(text: Text, context: Context): Left {
  return {
    kind: 'file',
    text() {
      if (context.branch.left) doubt(context, 'a file that the call reads may or may not have been written by it');
      return text();
    },
  };
}

function save(path: Arg, effect: Effect, door: readonly Hop[], context: Context): void {
  if (effect.covered) return;
  if (!isLiteral(path) && path.kind === 'unknown') {
    widen(path, effect, door, context);
    return;
  }
  const { findings, disk } = context;
  const spelled = tidy(isLiteral(path) ? path : path.pattern);
  const plain = collapse(spelled);
  if (disk.isFresh(plain) || SINKS.test(plain)) return;
  if (KERNEL.test(plain)) {
    const message = `${effect.cause} writes to ${plain}, which is not a file that can be saved`;
    findings.gap({ code: 'unsupported', message, blocking: DISKS.test(plain) });
  } else if (effect.recursive && (plain === '/' || (plain === '/*' && !isLiteral(path)))) {
    const message = `${effect.cause} is aimed at the whole file system, which cannot be saved`;
    findings.gap({ code: 'too-large', message, blocking: true });
  } else {
    const entry: FilePath = { path: spellTarget(spelled.includes(FRESH) ? plain : spelled) };
    if (!isLiteral(path)) entry.glob = true;
    if (effect.creates) entry.creates = true;
    for (const flag of ['recursive', 'follow', 'metadata', 'moved'] as const) if (effect[flag]) entry[flag] = true;
    findings.file(door, entry, effect.cause);
    if (effect.throughLinks && effect.recursive) saveLinked(patternOf(path) as string, effect, door, context);
  }
}

/** Saves the files outside a folder that links inside it lead to. */
function saveLinked(folder: string, effect: Effect, door: readonly Hop[], context: Context): void {
  const { inquiry, findings } = context;
  if (inquiry.mute) return;
  const pattern = `${tidy(folder).replace(/\/$/, '')}/**`;
  const links = isLocal(door) ? inquiry.ask({ kind: 'links', pattern }) : undefined;
  if (links === undefined) findings.guesses.add(`${effect.cause} may write through a link inside a folder`);
  for (const link of links ?? []) save(link, { ...effect, recursive: false, follow: true }, door, context);
}

/** Saves the smallest area that certainly contains a path whose name is not known. */
function widen(path: Unknown, effect: Effect, door: readonly Hop[], context: Context): void {
  const { findings } = context;
  const { cause, destroys = false } = effect;
  findings.guessed = true;
  if (path.pattern !== undefined) {
    const creates = !effect.metadata && !effect.onlyRemoves && effect.leaves !== 'nothing';
    if (creates && door.length > 0 && !context.inquiry.mute)
      findings.guesses.add(`${cause} may make ${shown(path)}, which undo cannot find beyond sudo, ssh or a container`);
    for (const pattern of withHidden(path.pattern)) save(glob(pattern), { ...effect, creates }, door, context);
    return;
  }
  if (path.within?.every((root) => !root.startsWith('/') || collapse(root) !== '/')) {
    const whole = { ...effect, recursive: true, throughLinks: effect.follow };
    for (const root of path.within) save(absolute(root, REMOTE_HOME), whole, door, context);
    return;
  }
  // In text-only analysis, a path that a fact would resolve counts as known.
  if (path.askable && context.inquiry.mute) return;
  doubt(context, `${cause} changes ${shown(path)}, which is known only when it runs`);
  const bound = boundOf(path);
  if (bound === undefined) {
    const message = `${cause} destroys ${shown(path)}, which is known only when it runs. Name the path to have it saved`;
    if (destroys) findings.gap({ code: 'unresolved', message, blocking: context.origin !== 'branch of a script' });
  } else if (destroys) save(bound, { ...effect, recursive: true }, door, context);
  else findings.mention({ door, path: bound, as: 'path' });
}

/** The folder above the unknown part of an absolute path, or those of its entries that start as the name does. */
export function boundOf({ prefix }: Unknown): Arg | undefined {
  if (!prefix.startsWith('/') || collapse(prefix) === '/') return undefined;
  return /\/\.{0,2}$/.test(prefix) ? folderOf(prefix) : glob(`${escapePattern(prefix)}*`);
}

/** An unknown name may start with a dot, which the wildcard that stands for it would not match. */
function withHidden(pattern: string): string[] {
  const name = pattern.slice(folderOf(pattern).length);
  const hidden = name === '*' ? ['.[!.]*', '..?*'] : name.startsWith('*') ? [`.${name}`] : [];
  return [pattern, ...hidden.map((each) => folderOf(pattern) + each)];
}

function shown(path: Arg): string {
  const text = show(path);
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}

function remember(path: Arg, { metadata, recursive, leaves, cwd }: Effect, context: Context): void {
  const { disk } = context;
  if (isLiteral(path)) {
    if (metadata) disk.stir(path, recursive);
    else disk.record(path, leftBy(leaves, path, cwd, context));
    return;
  }
  // With no bound but the root, treat it like an opaque command: the facts are still the best guess.
  const folders =
    (path.kind === 'unknown' && path.within) || [folderOf(prefixOf(path))].filter((folder) => folder.length > 1);
  if (metadata) for (const folder of folders) disk.stir(folder, true);
  else if (path.pattern === undefined) for (const folder of folders) disk.record(folder, {});
  else disk.recordPattern(path.pattern, leaves !== 'nothing' && (path.kind === 'unknown' || recursive === true));
  if (typeof leaves === 'object' && 'linkTo' in leaves) doubt(context, 'the call makes a link whose name is not known');
}

function leftBy(leaves: Leaves | undefined, path: string, cwd: Arg, context: Context): Left {
  if (typeof leaves !== 'object') return { kind: leaves };
  if ('text' in leaves) return writtenText(() => leaves.text, context);
  if ('linkTo' in leaves) {
    context.disk.link(path, absolute(leaves.linkTo, folderOf(collapse(path))));
    return {};
  }
  const source = absolute('movedFrom' in leaves ? leaves.movedFrom : leaves.copyOf, cwd);
  // What was moved may be a link, or hold some.
  if ('movedFrom' in leaves) context.disk.link(path, source);
  return isLiteral(source) ? { text: writtenText(context.disk.text(source), context).text } : {};
}
