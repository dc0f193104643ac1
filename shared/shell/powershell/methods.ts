// .NET's methods. One that no table lists may do anything.
import { isLiteral, prefixOf } from '../arg.ts';
import { collapse } from '../paths.ts';
import { setOf } from '../rules/reader.ts';
import { fileStream } from '../run/redirects.ts';
import type { Value } from '../stream.ts';
import { Files } from '../windows/files.ts';
import { applied, passing } from './cmdlets/objects.ts';
import { linesOf } from './programs.ts';
import { forget } from './properties.ts';
import type { Session } from './session.ts';
import {
  ANY,
  allTextsOf,
  BOOLEAN,
  concat,
  derive,
  either,
  is,
  isText,
  literalOf,
  NOTHING,
  optionsOf,
  type PsValue,
  type Settled,
  SOME_TEXT,
  TEXT,
  textsOf,
  toText,
  truthOf,
} from './values.ts';

/** No object that a read-only command gives has a method of these names that writes. A file has `Replace`. */
const READING = setOf(`tostring trim trimend trimstart tolower toupper tolowerinvariant toupperinvariant substring split
  startswith endswith contains containskey indexof lastindexof padleft padright equals gettype getenumerator getstring
  getbytes ismatch match matches adddays addhours addminutes addseconds addmonths touniversaltime getfiles getdirectories`);
const READING_STATICS =
  /^(?:(?:math|string|regex|text\.regularexpressions\.regex|datetime|timespan|convert|bitconverter|guid|version|uri|int|char|text\.(?:utf8)?encoding)::(?!compiletoassembly)\w+|io\.path::(?!gettempfilename)\w+|environment::(?:get|expand)\w+|io\.(?:file|directory)::(?:exists|read\w+|get\w+|enumerate\w+)|console::write(?:line)?)$/;

type Operation = (files: Files, path: Value, second: Value, args: readonly PsValue[]) => void;

const write: Operation = (files, path) => files.write(path);
const move: Operation = (files, path, destination) => files.like('mv', ['-T', '--', path, destination]);

/** What the methods of `[IO.File]` and `[IO.Directory]` do. A file's own methods are the same without the first path. */
const OPERATIONS: [name: RegExp, Operation][] = [
  [
    /^delete$/,
    (files, path, _, [, all = false]) =>
      truthOf(all) === false ? files.change(path, { destroys: true, onlyRemoves: true }) : files.remove(path),
  ],
  [/^(?:(?:write|append)all(?:text|lines|bytes))$/, write],
  [/^createdirectory$/, (files, path) => files.write(path, 'folder')],
  [/^move(?:to)?$/, move],
  [/^copy(?:to)?$/, (files, _, destination) => files.write(destination)],
];

export function callMethod(target: PsValue, spelled: string, args: readonly PsValue[], session: Session): PsValue {
  const name = spelled.toLowerCase();
  const [first = null] = args;
  if (name === 'foreach') return session.each(target, '_', () => applied(first, session));
  if (name === 'where' && args.length === 1) return passing(target, session, () => applied(first, session));
  if (is(target, 'lazy') && target.text && !args.some((arg) => is(arg, 'block')))
    return derive(target, (value) => textMethod(value, name, args, session));
  const call = (value: Settled): PsValue => {
    const isPlain = isText(value) || typeof value !== 'object' || value === null;
    if (isPlain && (READING.has(name) || name === 'replace')) return textMethod(value, name, args, session);
    if (/^(?:add|addrange|remove|clear)$/.test(name) && forget(value)) return NOTHING;
    if (is(value, 'list'))
      return either([
        SOME_TEXT,
        ...value.items.map((item) =>
          is(item, 'list') ? unread(name, args, session) : callMethod(item, name, args, session),
        ),
      ]);
    if (value === null) return NOTHING;
    if (READING.has(name))
      return name === 'tostring' && is(value, 'file') ? value.path : /^(?:get|match)/.test(name) ? ANY : SOME_TEXT;
    return (
      (is(value, 'file') || name === 'delete' ? operate(name, [value, ...args], session) : undefined) ??
      unread(name, args, session)
    );
  };
  return either(optionsOf(target).map(call));
}

export function callStatic(type: string, spelled: string, args: readonly PsValue[], session: Session): PsValue {
  const name = `${type}::${spelled.toLowerCase()}`;
  const [first = null] = args;
  const operated = /^io\.(?:file|directory)$/.test(type)
    ? operate(spelled.toLowerCase(), args, session, `[IO]::${spelled}`)
    : undefined;
  if (operated !== undefined) return operated;
  if (name === 'guid::newguid') return session.context.disk.freshName();
  if (name === 'io.path::combine') return args.reduce(combined, '');
  if (name === 'io.path::gettemppath' && !session.onWindows) return combined(session.get('env:TMPDIR') || '/tmp', '');
  if (name === 'environment::getfolderpath' && literalOf(first)?.toLowerCase() === 'userprofile') return session.home;
  if (/^string::isnullor/.test(name)) return first === null || first === '' ? true : BOOLEAN;
  if (name === 'io.file::readalllines') {
    const files = filesOfProcess(name, session);
    return either(textsOf(first).map((path) => linesOf(fileStream(placed(path, files), files.state, files.context))));
  }
  if (!READING_STATICS.test(name)) return unread(name, args, session);
  return /^(?:io\.path|string|math)|readalltext$/.test(name) ? SOME_TEXT : ANY;
}

/** .NET does not follow `Set-Location`. */
function filesOfProcess(cause: string, { now, context }: Session): Files {
  return new Files(cause, now.process, context);
}

/** Outside Windows, .NET takes a backslash for part of a name. */
function placed(path: Value, files: Files): Value {
  const { cwd } = files;
  if (files.onWindows || !isLiteral(path) || !/[\\:]/.test(path) || cwd === undefined) return files.place(path);
  return collapse(path.startsWith('/') ? path : `${cwd}/${path}`);
}

function operate(name: string, args: readonly PsValue[], session: Session, cause = `.${name}()`): PsValue | undefined {
  const operation = OPERATIONS.find(([pattern]) => pattern.test(name))?.[1];
  if (!operation) return undefined;
  const files = filesOfProcess(cause, session);
  const places = (value: PsValue = null): Value[] =>
    textsOf(value).flatMap((path) => (path === '' ? [] : [placed(path, files)]));
  const seconds = /^(?:move|copy)/.test(name) ? places(args[1]) : [''];
  files.change('');
  for (const path of places(args[0])) for (const second of seconds) operation(files, path, second, args);
  return /^(?:create|copyto)/.test(name) ? ANY : NOTHING;
}

function unread(name: string, args: readonly PsValue[], session: Session): PsValue {
  filesOfProcess(name, session).opaque(
    `no rule knows the method ${name}`,
    args.flatMap((arg) => (is(arg, 'lazy') ? [] : allTextsOf(arg))),
  );
  return ANY;
}

/** `Path.Combine` starts again at a part that starts at the root. */
function combined(folder: PsValue, name: PsValue): PsValue {
  return derive(toText(name), (text) =>
    derive(toText(folder), (start) => {
      const [head, tail] = [start as Value, text as Value];
      if (head === '' || /^(?:[\\/]|[a-z]:)/i.test(prefixOf(tail))) return tail;
      return concat([head, isLiteral(head) && head.endsWith('/') ? '' : '/', tail]);
    }),
  );
}

function textMethod(value: Settled, name: string, args: readonly PsValue[], session: Session): PsValue {
  const [a, b] = args.map((arg) => (typeof arg === 'string' ? arg : undefined));
  if (typeof value !== 'string') return isText(value) && name !== 'split' ? TEXT : SOME_TEXT;
  if (name === 'tostring' && (args.length === 0 || session.context.disk.isFresh(value))) return value;
  if (name === 'trim' && args.length === 0) return value.trim();
  if (name === 'tolower' || name === 'toupper')
    return /^[ -~]*$/.test(value) ? (name === 'tolower' ? value.toLowerCase() : value.toUpperCase()) : TEXT;
  if (name === 'replace' && args.length === 2 && a && b !== undefined && value.length * b.length < 1 << 20)
    return value.split(a).join(b);
  return name === 'split' ? SOME_TEXT : TEXT;
}
