import { type Arg, baseName, isLiteral, join } from '../../arg.ts';
import { each } from '../../rules/reader.ts';
import { runProgram } from '../../run/programs.ts';
import type { Value } from '../../stream.ts';
import { type Files, inside } from '../../windows/files.ts';
import { fromWindows } from '../../windows/paths.ts';
import {
  ANY,
  allTextsOf,
  arrayOf,
  fileItem,
  is,
  literalOf,
  NOTHING,
  type PsValue,
  some,
  TEXT,
  textsOf,
} from '../values.ts';
import {
  type Call,
  type Cmdlet,
  type Cmdlets,
  fileCmdlet,
  isOn,
  namedPaths,
  PATHS,
  pathsOf,
  placeOf,
  writtenPaths,
} from './cmdlet.ts';
import { FILTERS, filtered } from './reading.ts';

const CONTENT = `${PATHS} value=1 ${FILTERS} passthru force nonewline encoding= asbytestream`;
const OUTPUT = 'path|filepath=0 literalpath|pspath|lp= inputobject= encoding= append force noclobber|nooverwrite';

/** A cmdlet that changes files, unless it is only asked what it would do. */
function changing(parameters: string, act: (call: Call, files: Files) => PsValue | undefined): Cmdlet {
  return fileCmdlet(parameters, (call, files) => {
    if (isOn(call, 'whatif')) return NOTHING;
    files.change('');
    return act(call, files) ?? (call.given.has('passthru') ? ANY : NOTHING);
  });
}

function placesOf({ given, session }: Call, name: string, files: Files, fallback: PsValue = null): Value[] {
  return allTextsOf(given.get(name) ?? fallback).flatMap((text) =>
    placeOf(text || (fallback as Value) || '', files, session),
  );
}

/** Writes the files that a call names. What is piped in is content, unless no path is given. */
function writeTo(call: Call, files: Files): undefined {
  const named = namedPaths({ ...call, input: call.input === undefined ? undefined : ANY }, files);
  const paths = named.flatMap(({ path, wild }) => (wild ? writtenPaths(path, files) : [path]));
  const value = call.given.get('value');
  const isPlain =
    call.name === 'Set-Content' && call.given.size === 2 && paths.length === 1 && typeof value === 'string';
  for (const path of paths) files.write(path, isPlain ? { text: `${value}\n` } : undefined);
}

/** Each source of a move or copy with each destination. Objects of another kind may carry their own destination. */
function transfers(call: Call, files: Files): [source: Value, destination: Value][] {
  const destinations = placesOf(call, 'destination', files, '.').flatMap((path) => writtenPaths(path, files));
  return pathsOf(call, files).flatMap((source) =>
    destinations.map((destination): [Value, Value] => [source, destination]),
  );
}

function newItem(call: Call, files: Files): PsValue {
  const type = call.name === 'mkdir' ? 'directory' : literalOf(call.given.get('itemtype') ?? 'file')?.toLowerCase();
  const [kind] = ['directory', 'container', 'file', 'symboliclink', 'junction', 'hardlink'].filter(
    (name) => type && name.startsWith(type),
  );
  const names = allTextsOf(call.given.get('name') ?? NOTHING);
  const folders = placesOf(call, 'path', files, names.length > 0 ? '.' : call.input === undefined ? null : TEXT);
  const named = (folder: Value): Value[] =>
    writtenPaths(folder, files).flatMap((each) => names.map((name) => files.place(inside(each, name))));
  const paths = names.length > 0 ? folders.flatMap(named) : folders;
  const [target = TEXT, other] = textsOf(call.given.get('value') ?? TEXT);
  const linkTo = other
    ? TEXT
    : kind === 'symboliclink'
      ? fromWindows(target, files, files.onWindows)
      : files.place(target);
  const [only] = paths;
  const isSure = paths.length === 1 && (isOn(call, 'force') || files.kindOf(only as Value) === null);
  if (!kind) call.session.doubt('New-Item makes an item of a type that is not known');
  for (const path of paths) {
    if (kind === 'file') files.write(path);
    else if (kind === 'directory' || kind === 'container') files.write(path, 'folder');
    else files.change(path, { recursive: true, leaves: { linkTo } });
  }
  return isSure ? fileItem(only as Value) : some(arrayOf(paths.map((path) => fileItem(path))));
}

/** A request is planned as the same one of curl. */
function request(call: Call, files: Files): PsValue {
  const { given } = call;
  const word = (name: string, fallback: PsValue = null): Value => {
    const [text = TEXT, other] = textsOf(given.get(name) ?? fallback);
    return other === undefined ? text : TEXT;
  };
  const [method, headers] = [word('method', 'GET'), given.get('headers')];
  const fields =
    is(headers, 'table') && !headers.open
      ? [...headers.entries.values()]
      : headers === undefined
        ? []
        : [{ key: '', value: TEXT }];
  const argv: Arg[] = [
    ...['curl', '-L', '-X', isLiteral(method) ? method.toUpperCase() : method],
    ...fields.flatMap(({ key, value }) => ['-H', join(key, ': ', literalOf(value) ?? TEXT)]),
    ...(given.has('contenttype') ? ['-H', join('Content-Type: ', word('contenttype'))] : []),
    ...(given.has('body') || call.input !== undefined ? ['--data-raw', word('body', TEXT)] : []),
    ...['-g', word('uri')],
  ];
  runProgram(argv, files.state, files.context);
  for (const path of placesOf(call, 'outfile', files).flatMap((each) => writtenPaths(each, files))) {
    if (files.kindOf(path) === 'folder') files.opaque(`${call.name} picks a name inside a folder`, [path]);
    files.write(path);
  }
  return ANY;
}

export const WRITING: Cmdlets = {
  // Without -Recurse it asks about a folder that has content, and the default answer is yes.
  'Remove-Item': changing(`${PATHS} ${FILTERS} recurse force`, (call, files) => {
    const paths = pathsOf(call, files);
    // With a filter, it goes through a link to a folder.
    const isFiltered = ['filter', 'include', 'exclude'].some((name) => call.given.has(name));
    const isWild = /[*?][^\\/]*$/.test(literalOf(call.given.get('path')) ?? '');
    for (const path of isWild && isOn(call, 'recurse') === false ? filtered(paths, call, files) : paths)
      files.remove(path, isFiltered);
    return undefined;
  }),
  'Move-Item': changing(`${PATHS} destination=1 ${FILTERS} force passthru`, (call, files) => {
    for (const [source, destination] of transfers(call, files)) files.move(source, destination);
    return undefined;
  }),
  'Copy-Item': changing(`${PATHS} destination=1 ${FILTERS} container force recurse passthru`, (call, files) => {
    const flattens = call.given.has('container') && !isOn(call, 'container');
    for (const [source, destination] of transfers(call, files)) {
      if (flattens) files.change(destination, { recursive: true, follow: true, throughLinks: true });
      else files.like('cp', [...(isOn(call, 'recurse') === false ? [] : ['-RL']), '--', source, destination]);
    }
    return undefined;
  }),
  'Rename-Item': changing(`${PATHS} newname=1 force passthru`, (call, files) => {
    for (const source of pathsOf(call, files))
      for (const name of textsOf(call.given.get('newname') ?? TEXT)) files.rename(source, name);
    return undefined;
  }),
  ...each('New-Item mkdir', changing('path=0 name= itemtype|type= value|target= force', newItem)),
  ...each('Set-Content Add-Content', changing(CONTENT, writeTo)),
  'Clear-Content': changing(`${PATHS} ${FILTERS} force`, writeTo),
  'Out-File': changing(`${OUTPUT.replace('encoding=', 'encoding=1')} width= nonewline`, writeTo),
  ...each(
    'Export-Csv Export-Clixml',
    changing(`${OUTPUT} delimiter=1 notypeinformation|nti usequotes= depth=`, writeTo),
  ),
  'Tee-Object': fileCmdlet(`${OUTPUT} variable=`, (call, files) => {
    if (!call.given.has('variable')) writeTo(call, files);
    return call.input ?? ANY;
  }),
  'Compress-Archive': changing(`${PATHS} destinationpath=1 compressionlevel= update force passthru`, (call, files) => {
    for (const path of placesOf(call, 'destinationpath', files))
      for (const each of [path, join(path, '.zip') as Value].flatMap((name) => writtenPaths(name, files)))
        files.write(each);
    return undefined;
  }),
  'Expand-Archive': changing(`${PATHS} destinationpath=1 force passthru`, (call, files) => {
    for (const archive of pathsOf(call, files)) {
      const name = isLiteral(archive) ? (baseName(archive) as string).replace(/\.[^.]*$/, '') : TEXT;
      for (const folder of placesOf(call, 'destinationpath', files, name))
        files.like('unzip', ['-o', archive, '-d', folder]);
    }
    return undefined;
  }),
  ...each(
    'Invoke-WebRequest Invoke-RestMethod',
    fileCmdlet(
      'uri=0 method= headers= body= contenttype= outfile= usebasicparsing timeoutsec= useragent= skiphttperrorcheck',
      request,
    ),
  ),
};
