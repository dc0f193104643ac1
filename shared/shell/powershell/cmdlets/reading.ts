import { matcher } from '../../../pattern.ts';
import { baseName, isLiteral, join } from '../../arg.ts';
import { folderOf } from '../../paths.ts';
import { fileStream } from '../../run/redirects.ts';
import type { Value } from '../../stream.ts';
import { type Files, parentOf } from '../../windows/files.ts';
import { filterPattern, wildcardPattern } from '../../windows/paths.ts';
import { linesOf } from '../programs.ts';
import {
  ANY,
  allTextsOf,
  arrayOf,
  concat,
  derive,
  either,
  elementsOf,
  fileItem,
  is,
  lazy,
  literalOf,
  NOTHING,
  type PsValue,
  SOME_TEXT,
  sequence,
  some,
  TEXT,
  textsOf,
} from '../values.ts';
import { type Call, type Cmdlets, fileCmdlet, isOn, namedPaths, PATHS, pathsOf } from './cmdlet.ts';

export const FILTERS = 'filter= include= exclude=';
/** Past this many entries, it is not asked which are folders. */
const MOST_KINDS = 200;

/** Patterns of which a name that passes `-Filter` and `-Include` matches one. */
function wantedPatterns({ given }: Call, files: Files): string[] {
  const filter = literalOf(given.get('filter'));
  if (filter && !/[\\/]/.test(filter)) return [filterPattern(filter, files.onWindows)];
  const included = allTextsOf(given.get('include') ?? NOTHING);
  // Windows PowerShell ignores -Include beside -LiteralPath.
  const applies =
    included.length > 0 &&
    elementsOf(given.get('include') ?? null).exact &&
    !(files.onWindows && given.has('literalpath'));
  return applies && included.every((name) => isLiteral(name) && /^[^\\/]+$/.test(name))
    ? included.map((name) => wildcardPattern(name as string) ?? filterPattern(name as string, false))
    : ['*'];
}

/** Leaves out the paths whose names surely fail the call's filters. */
export function filtered(paths: readonly Value[], call: Call, files: Files): Value[] {
  const matchers = wantedPatterns(call, files).map(matcher);
  return paths.filter((path) => !isLiteral(path) || matchers.some((matches) => matches(baseName(path) as string)));
}

/** All that `Get-ChildItem` may list for one path. */
function listing({ path, wild }: { path: Value; wild: boolean }, call: Call, files: Files): Value[] {
  const recurses = isOn(call, 'recurse') !== false || call.given.has('depth');
  const wanted = isOn(call, 'file') ? 'file' : isOn(call, 'directory') ? 'folder' : undefined;
  const patterns = wantedPatterns(call, files);
  const leaf = isLiteral(path) ? (baseName(path) as string) : undefined;
  const pattern = leaf !== undefined && wild ? wildcardPattern(leaf) : undefined;
  const matches = wild ? files.expand(path, wildcardPattern) : [path];
  const kinds = matches.map((match) => (matches.length <= MOST_KINDS ? files.kindOf(match) : undefined));
  const folders = matches.filter((_, at) => kinds[at] !== 'file' && kinds[at] !== null);
  // A folder that a wildcard matches is listed itself, but with a filter its entries may be.
  const enters =
    pattern === undefined ||
    recurses ||
    ['filter', 'include', 'exclude', 'file', 'directory'].some((name) => call.given.has(name));
  const selves = matches.filter((_, at) => kinds[at] !== null && (pattern !== undefined || kinds[at] !== 'folder'));
  const searches = recurses && leaf !== undefined && (pattern !== undefined || kinds[0] !== 'folder');
  const parents = searches ? files.expand(parentOf(path), wild ? wildcardPattern : () => undefined) : [];
  const found = [
    ...selves,
    ...(enters ? folders : []).flatMap((folder) =>
      recurses ? files.descendants(folder, patterns, wanted) : patterns.flatMap((each) => files.entries(folder, each)),
    ),
    // With -Recurse, a last name that is no folder is searched for at every depth.
    ...parents.flatMap((folder) =>
      files.descendants(folder, pattern === '*' ? patterns : [pattern ?? filterPattern(leaf as string, false)], wanted),
    ),
  ];
  const named = filtered([...new Set(found)], call, files);
  const unwanted = wanted === 'file' ? 'folder' : 'file';
  return wanted && !recurses && named.length <= MOST_KINDS
    ? named.filter((each) => files.kindOf(each) !== unwanted)
    : named;
}

/** The items at some paths. One that is missing or hidden gives none. */
function itemsAt(call: Call, files: Files, location: boolean): PsValue {
  const [named, other] = namedPaths(call, files);
  const paths = pathsOf(call, files);
  const items = arrayOf(paths.map((path) => fileItem(path, location)));
  const path = named?.path;
  const isPlain =
    !other &&
    isLiteral(path) &&
    paths[0] === path &&
    !['filter', 'include', 'exclude'].some((name) => call.given.has(name));
  const isSure =
    isPlain &&
    call.input === undefined &&
    (location || isOn(call, 'force') || !/\/\.[^/]*$/.test(path)) &&
    files.kindOf(path);
  return isSure ? sequence([items]) : named ? some(items) : ANY;
}

export function joinPath(folder: PsValue, name: PsValue): PsValue {
  const trimmed = (value: PsValue, edge: RegExp): PsValue =>
    derive(value, (option) =>
      either(
        textsOf(option).map((text) => (isLiteral(text) ? text.replace(/(?<=[^\\?])\\/g, '/').replace(edge, '') : text)),
      ),
    );
  return derive(folder, (option) =>
    literalOf(option) === '' ? ANY : concat([trimmed(option, /[\\/]$/), '/', trimmed(name, /^[\\/]/)]),
  );
}

function splitPath(path: Value, call: Call): Value {
  if (!isLiteral(path)) return TEXT;
  const text = path.replaceAll('\\', '/').replace(/(?<=.)\/$/, '');
  const part = [...call.given.keys()].filter((name) => !/path$|^erroraction$/.test(name)).join();
  if (/^[.~]*$/.test(baseName(text) as string) || !['', 'parent', 'leaf'].includes(part)) return TEXT;
  return part === 'leaf' ? (baseName(text) as string) : folderOf(text).replace(/(?<=[^:])\/$/, '');
}

export const READING: Cmdlets = {
  'Get-ChildItem': fileCmdlet(
    `${PATHS} filter=1 include= exclude= recurse|s|r depth= force name attributes= followsymlink directory|ad file|af
      hidden|ah|h readonly|ar system|as`,
    (call, files) => {
      if (call.given.has('followsymlink') || /[\\/]/.test(literalOf(call.given.get('filter') ?? '') ?? '/'))
        files.context.findings.guesses.add('Get-ChildItem may list more than is in its folder');
      const named = namedPaths(call, files, '.');
      const found = named.flatMap((each) => listing(each, call, files));
      if (named.length === 0 && call.input === undefined) return ANY;
      if (isOn(call, 'name') === false) return some(arrayOf(found.map((path) => fileItem(path))));
      const isFlat = isOn(call, 'name') && isOn(call, 'recurse') === false && !call.given.has('depth');
      return isFlat ? some(arrayOf(found.map((path) => baseName(path) as Value))) : SOME_TEXT;
    },
  ),
  'Get-Item': fileCmdlet(`${PATHS} ${FILTERS} force`, (call, files) => itemsAt(call, files, false)),
  'Resolve-Path': fileCmdlet(`${PATHS} relative force`, (call, files) =>
    call.given.has('relative') ? SOME_TEXT : itemsAt(call, files, true),
  ),
  'Convert-Path': fileCmdlet(`${PATHS} force`, (call, files) =>
    derive(itemsAt(call, files, true), (item) => (is(item, 'file') ? item.path : SOME_TEXT)),
  ),
  'Get-Content': fileCmdlet(
    `${PATHS} ${FILTERS} readcount= totalcount|first|head= tail|last= force delimiter= wait raw encoding= asbytestream`,
    (call, files) => {
      const [path, other] = pathsOf(call, files);
      const options = [...call.given.keys()]
        .filter((name) => !/path$|^(?:erroraction|encoding|force)$/.test(name))
        .join();
      if (path === undefined || other !== undefined || !/^(?:|raw|totalcount|tail)$/.test(options)) return SOME_TEXT;
      const stream = fileStream(path, files.state, files.context);
      if (options === 'raw') return lazy(() => join(textsOf(stream.value())[0] ?? '') as Value, true, stream);
      return options === '' ? linesOf(stream) : some(linesOf(stream));
    },
  ),
  'Join-Path': {
    parameters: 'path|pspath=0 childpath=1 additionalchildpath=2 resolve',
    lenient: true,
    run({ given, rest, input, strange }) {
      const names = [
        given.get('childpath') ?? null,
        ...elementsOf(given.get('additionalchildpath') ?? NOTHING).items,
        ...rest,
      ];
      const { items, exact } = elementsOf(given.has('path') ? (given.get('path') as PsValue) : (input ?? null));
      const joined = sequence(items.map((item) => names.reduce(joinPath, item)));
      return strange.length > 0 ? ANY : exact && !given.has('resolve') ? joined : some(joined);
    },
  },
  'Split-Path': {
    parameters: `${PATHS} qualifier noqualifier parent leaf leafbase extension resolve isabsolute`,
    run(call) {
      const { items, exact } = elementsOf(
        call.given.get('path') ?? call.given.get('literalpath') ?? call.input ?? null,
      );
      const parts = sequence(items.map((item) => either(textsOf(item).map((path) => splitPath(path, call)))));
      return exact ? parts : some(parts);
    },
  },
};
