import { isLiteral, prefixOf, unknown } from '../../arg.ts';
import type { Value } from '../../stream.ts';
import type { Files } from '../../windows/files.ts';
import { wildcardPattern } from '../../windows/paths.ts';
import type { Argument, Binding } from '../parameters.ts';
import { withHome } from '../programs.ts';
import type { Session } from '../session.ts';
import { ANY, elementsOf, is, optionsOf, type PsValue, textsOf, truthOf } from '../values.ts';

export interface Cmdlet {
  /** As `parametersOf` takes them, in the order of their positions. */
  parameters: string;
  /** No argument can make it change anything, so it may have more parameters than are listed. */
  lenient?: boolean;
  /** It runs the script blocks that it is given. Otherwise a block gives a parameter's value for each piped object. */
  takesBlocks?: boolean;
  run(call: Call): PsValue;
}

export type Cmdlets = Record<string, Cmdlet>;

export interface Call extends Binding {
  name: string;
  args: readonly Argument[];
  /** Absent at the start of a pipeline. */
  input: PsValue | undefined;
  session: Session;
}

export const PATHS = 'path=0 literalpath|pspath|lp=';

/** A cmdlet that works on paths, and so is followed in each folder where the shell may be. */
export function fileCmdlet(parameters: string, run: (call: Call, files: Files) => PsValue): Cmdlet {
  return { parameters, run: (call) => call.session.inFolders(call.name, (files) => run(call, files)) };
}

/** Whether a switch is on. `undefined` if it may be. */
export function isOn({ given }: Binding, name: string): boolean | undefined {
  return truthOf(given.get(name) ?? false);
}

/** A spelled path from the root. One of another provider, such as `Env:X`, is not among the files. */
export function placeOf(spelled: Value, files: Files, session: Session): Value[] {
  const [, drive] = /^([\w.\\]{2,}):/.exec(prefixOf(spelled)) ?? [];
  if (drive === undefined) return spelled === '' ? [] : [files.place(withHome(spelled, session))];
  if (/^(?:env|variable|function|alias|hk[a-z]{2}|cert|registry)$/i.test(drive) && /^(?:Get|Test)-/.test(files.cause))
    return [];
  if (/^env:\\?\w+$/i.test(String(spelled)) && files.cause === 'Remove-Item')
    session.set(String(spelled).replace('\\', ''), ANY);
  else if (/^(?:variable|function|alias|env|hk[a-z]{2}|cert|registry)$/i.test(drive))
    session.doubt(`${files.cause} works on ${drive}:, which holds no files`);
  else return [unknown(isLiteral(spelled) ? spelled : spelled.source, { single: true })];
  return [];
}

/** The paths that a call names by `-Path`, `-LiteralPath` or the pipeline. `wild` says that one may have wildcards. */
export function namedPaths(
  { given, input, session }: Call,
  files: Files,
  fallback: PsValue = null,
): { path: Value; wild: boolean }[] {
  const named = given.has('literalpath') ? given.get('literalpath') : given.get('path');
  const value = named === undefined ? (input === undefined ? fallback : input) : named;
  return elementsOf(value)
    .items.flatMap(optionsOf)
    .flatMap((item) => {
      const wild = !given.has('literalpath') && !(named === undefined && is(item, 'file') && !item.location);
      const texts = textsOf(item).map((text) => (text === '' && typeof fallback === 'string' ? fallback : text));
      return texts.flatMap((text) => placeOf(text, files, session)).map((path) => ({ path, wild }));
    });
}

/** Those paths, with their wildcards expanded. */
export function pathsOf(call: Call, files: Files): Value[] {
  return namedPaths(call, files).flatMap(({ path, wild }) => (wild ? files.expand(path, wildcardPattern) : [path]));
}

/** What writing to a path may touch: the match of its wildcards, or else a file of that very name. */
export function writtenPaths(path: Value, files: Files): Value[] {
  return [...new Set([...files.expand(path, wildcardPattern), ...(isLiteral(path) ? [path] : [])])];
}
