import { type Arg, after, isLiteral, prefixOf, textOf } from './arg.ts';
import { type Context, isLocal } from './context.ts';
import { boundOf } from './effects.ts';
import { absolute, REMOTE_HOME } from './paths.ts';
import type { State } from './state.ts';
import { variable } from './variables.ts';

const MOST_WORDS = 256;
/** A path inside other text: it starts a word or a string, at the root, the home folder or the parent folder. */
const EMBEDDED =
  /(?<![^\s'"`=(,:[])(?:~|\$HOME|\$\{HOME\}|\.\.)?\/[^\s'"`,;:|&<>(){}[\]$*\\/][^\s'"`,;:|&<>(){}[\]$*\\]*/g;
const NOT_ONE_PATH = /[\n'"`;|(){}=]|:\/\//;
/** How Perl and Ruby spell the home folder inside a string. */
const HOME_IN_CODE = /\$ENV\{['"]?HOME['"]?\}|#\{(?:Dir\.home|ENV\[['"]HOME['"]\])\}/g;
/** A container's volume: the folder here, and where it appears there. */
const MOUNT = /^([/~.][^:]*):\/[^:]*(?::([\w,]+))?$/;
/** Variables that locate programs and libraries, which a command uses but does not change. */
const TOOLING =
  /^(?:(?:\w*LIBRARY_|PKG_CONFIG_|NODE_|PYTHON|CLASS|GO|MAN)?PATH|(?:JAVA|ANDROID|CUDA)_HOME|(?:GO|SDK)ROOT|VIRTUAL_ENV|CONDA_PREFIX|(?:OLD)?PWD|TMPDIR)$/;

/** Notes the paths that an opaque command is given, and the folder where it runs. */
export function mentionAll(args: readonly Arg[], state: State, context: Context): void {
  const { door, findings } = context;
  const { cwd, input, variables } = state;
  if (isLiteral(cwd) && cwd !== REMOTE_HOME && !context.disk.isFresh(cwd))
    findings.mention({ door, path: cwd, as: 'folder' });
  // Mentions matter only to a plan.
  if (context.inquiry.mute || findings.mentionsFull) return;
  for (const arg of args.slice(0, MOST_WORDS)) {
    const option = /^(?:-{0,2}[\w.-]+=|-[A-Za-z](?=[/~.]))/.exec(prefixOf(arg))?.[0];
    const word = option ? after(arg, option.length) : arg;
    const [, mounted, mode = ''] = MOUNT.exec(textOf(word) ?? '') ?? [];
    if (!isLiteral(word)) mention(word, state, context, true);
    else if (mounted !== undefined) {
      if (!mode.split(',').includes('ro')) mention(mounted, state, context);
    } else if (NOT_ONE_PATH.test(word) || /\s[/~]/.test(word)) {
      if (/^[/~.][^\n]*$/.test(word)) mention(word, state, context);
      mentionIn(word, state, context);
    } else if (word !== '' && !word.startsWith('-')) mention(word, state, context, true);
  }
  if (context.budget.low) return;
  context.budget.spend(variables.size / 4);
  for (const [name, { value, exported }] of variables) {
    const isPath = typeof value === 'string' && /^(?:~|\.\.)?\/[^\n:]{1,4096}$/.test(value);
    if (isPath && exported && !TOOLING.test(name)) mention(value, state, context);
  }
  for (const root of input.within ?? []) mention(root, state, context);
  // Don't ask the client for another program's output or a file's text just to find mentions.
  const text = input.producer || input.file ? '' : (textOf(input.value()) ?? '');
  context.budget.spend(text.length / 16);
  mentionIn(text, state, context);
}

/** Notes the paths that code or other text names. */
export function mentionIn(text: string, state: State, context: Context): void {
  for (const path of text.replace(HOME_IN_CODE, '~').match(EMBEDDED)?.slice(0, MOST_WORDS) ?? [])
    mention(path, state, context);
}

export function mention(word: Arg, state: State, context: Context, given?: true): void {
  const { door, findings, disk } = context;
  if (findings.mentionsFull) return;
  const path = absolute(isLiteral(word) ? withHome(word, state, context) : word, state.cwd);
  const as = prefixOf(word).includes('/') || word === '..' || word === '~' ? 'path' : 'word';
  if (as === 'word' && !isLocal(door)) return;
  for (const each of [path, ...(isLocal(door) ? disk.aliases(path, true) : [])]) {
    const bounds = isLiteral(each) || each.kind === 'glob' || each.pattern ? [each] : (each.within ?? [boundOf(each)]);
    for (const bound of bounds) {
      if (bound !== undefined && !disk.isFresh(prefixOf(bound)))
        findings.mention({ door, path: bound, as, given: isLiteral(each) || each.kind === 'glob' ? given : undefined });
    }
  }
}

/** Many programs expand `~` themselves. */
function withHome(path: string, state: State, context: Context): string {
  const home = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/.exec(path)?.[0];
  const folder = home && textOf(variable('HOME', state, context) ?? undefined);
  return home && folder ? folder + path.slice(home.length) : path;
}
