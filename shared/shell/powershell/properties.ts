import { baseName, isLiteral } from '../arg.ts';
import { setOf } from '../rules/reader.ts';
import { NUMBER } from '../state.ts';
import type { Value } from '../stream.ts';
import { type Files, parentOf } from '../windows/files.ts';
import type { Session } from './session.ts';
import {
  ANY,
  arrayOf,
  BOOLEAN,
  derive,
  either,
  type FileItem,
  fileItem,
  is,
  literalOf,
  type PsValue,
  SOME_TEXT,
  sequence,
  some,
  TEXT,
} from './values.ts';

/** Properties that hold text, a number or a date on all of PowerShell's own objects. */
const PLAIN = setOf(`fullname name basename extension directoryname path providerpath pspath line linenumber filename
  length count lastwritetime creationtime mode hash id processname source guid`);

/** Whether a name surely means a property. `ForEach-Object Delete` calls a method. */
export function isProperty(name: string): boolean {
  return PLAIN.has(name.toLowerCase());
}

export function propertyOf(target: PsValue, spelled: string, session: Session): PsValue {
  const name = spelled.toLowerCase();
  return derive(target, (value) => {
    if (is(value, 'table')) return value.entries.has(name) ? (value.entries.get(name)?.value as PsValue) : ANY;
    if (name === 'count' || name === 'length') return is(value, 'unknown') && !value.single ? SOME_TEXT : NUMBER;
    if (is(value, 'file')) return fileProperty(value, name, session);
    if (name === 'guid' && typeof value === 'string' && session.context.disk.isFresh(value)) return value;
    if (!is(value, 'list')) return value === null ? null : PLAIN.has(name) ? SOME_TEXT : ANY;
    const all = sequence(value.items.map((item) => (is(item, 'list') ? ANY : propertyOf(item, name, session))));
    return value.exact ? all : some(all);
  });
}

export function elementOf(target: PsValue, index: PsValue, session: Session): PsValue {
  return derive(target, (value) => {
    if (is(value, 'table')) return value.entries.get(literalOf(index)?.toLowerCase() ?? '')?.value ?? ANY;
    if (!is(value, 'list') || !(value.array || value.items.every((item) => is(item, 'file'))))
      return is(value, 'list') && value.items.includes(TEXT) ? SOME_TEXT : ANY;
    session.context.budget.spend(value.items.length / 16);
    return value.exact && typeof index === 'number' ? (value.items.at(index) ?? null) : some(arrayOf(value.items));
  });
}

/** Forgets what an array or table holds, through every variable that shares it. Returns whether it was one. */
export function forget(value: PsValue): boolean {
  if (is(value, 'table')) Object.assign(value, { entries: new Map(), open: true });
  else if (is(value, 'list') && value.array) Object.assign(value, { items: [...value.items, ANY], exact: false });
  else return false;
  return true;
}

function fileProperty({ path, location }: FileItem, name: string, session: Session): PsValue {
  if (location) return name === 'path' || name === 'providerpath' ? path : ANY;
  const last = baseName(path) as Value;
  const extension = isLiteral(last) ? (/\.[^.]+$/.exec(last)?.[0] ?? '') : last;
  const kind = (): PsValue => session.inFolders(name, (files: Files) => files.kindOf(path) ?? null);
  switch (name) {
    case 'fullname':
    case 'pspath':
      return path;
    case 'name':
      return last;
    case 'extension':
      return extension;
    case 'basename':
      // A folder keeps its extension.
      return isLiteral(last)
        ? either([last.slice(0, last.length - (extension as string).length), ...(kind() === 'file' ? [] : [last])])
        : last;
    case 'directoryname':
      return kind() === 'folder' ? null : parentOf(path);
    case 'directory':
    case 'parent':
      return kind() === (name === 'parent' ? 'file' : 'folder') ? null : fileItem(parentOf(path));
    case 'psiscontainer':
      return kind() === null ? BOOLEAN : kind() === 'folder';
    default:
      return PLAIN.has(name) ? TEXT : ANY;
  }
}
