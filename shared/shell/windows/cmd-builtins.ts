import { baseName, isLiteral, unknown } from '../arg.ts';
import { each } from '../rules/reader.ts';
import type { Value } from '../stream.ts';
import { type Files, inside, parentOf } from './files.ts';
import { filterPattern } from './paths.ts';
import { wordOf } from './programs.ts';

export interface Operands {
  /** In lower case, without the slash. */
  switches: string[];
  words: Value[];
}

type Builtin = (operands: Operands, files: Files) => void;

const ANY_NAME = unknown('a name', { single: true, pattern: '*' });

/** Splits what follows a builtin's name. A backslash escapes nothing, so `\"` is the drive's root and then a quote. */
export function operandsOf(text: string): Operands {
  const operands: Operands = { switches: [], words: [] };
  for (const [word] of text.matchAll(/(?:"[^"]*"?|[^\s",;=])+/g)) {
    const [switches = ''] =
      /^(?:\/\/?-?[a-z?]{1,2}(?::[a-z-]*)?)+$/i.exec(word) ?? /(?:\/[sqfy]){1,4}$/i.exec(word) ?? [];
    const path = word.slice(0, word.length - switches.length);
    operands.switches.push(...switches.toLowerCase().split('/').filter(Boolean));
    if (/^\\+"/.test(path)) operands.words.push('\\');
    if (path.replaceAll('"', '') !== '') operands.words.push(wordOf(path.replaceAll('"', '')));
  }
  return operands;
}

function matching(word: Value, files: Files): Value[] {
  return files.expand(files.place(word), (name) => (/[*?]/.test(name) ? filterPattern(name, true) : undefined));
}

/** A folder among the operands of `del` or `copy` stands for its files. */
function filesOf(word: Value, files: Files): Value[] {
  const path = files.place(word);
  const isFolder =
    isLiteral(path) && !/[*?]/.test(path) && files.kindOf(path) !== 'file' && files.kindOf(path) !== null;
  return isFolder ? [path, ...files.entries(path)] : matching(word, files);
}

/** A wildcard in a new name is filled in from the old one. */
function newName(word: Value): Value {
  return isLiteral(word) && /[*?]/.test(word) ? ANY_NAME : word;
}

/** `move` and `copy`: the last of several words is the destination. With `copy a+b`, the first is. */
function transfer(sourcesOf: typeof matching, act: (source: Value, destination: Value, files: Files) => void): Builtin {
  return ({ words }, files) => {
    const last = files.place(words.length > 1 ? (words.at(-1) as Value) : '.');
    const destination = newName(last) === last ? last : inside(parentOf(last), ANY_NAME);
    const pieces = words.flatMap((word): Value[] => (isLiteral(word) ? word.split('+') : [word]));
    if (words.length > 2 || pieces.length > words.length)
      files.opaque(`${files.cause} is given several sources`, pieces);
    for (const word of words.length > 1 ? words.slice(0, -1) : words)
      for (const source of sourcesOf(word, files)) act(source, destination, files);
  };
}

/** cmd's own commands, but for those that change the shell. */
export const CMD_BUILTINS = new Map<string, Builtin>(
  Object.entries({
    ...each<Builtin>('dir type echo ver vol cls title color pause exit setlocal', () => {}),
    ...each<Builtin>('rd rmdir', ({ switches, words }, files) => {
      for (const path of words.map((word) => files.place(word))) {
        if (switches.includes('s')) files.remove(path);
        else files.change(path, { onlyRemoves: true });
      }
    }),
    ...each<Builtin>('del erase', ({ switches, words }, files) => {
      for (const word of words) {
        const path = files.place(word);
        if (!switches.includes('s'))
          for (const file of filesOf(word, files)) files.change(file, { destroys: true, onlyRemoves: true });
        else if (!isLiteral(path) || files.kindOf(path) === 'folder') files.remove(path);
        else {
          const named = files.descendants(parentOf(path), [filterPattern(baseName(path) as string, true)], 'file');
          for (const file of [...named, ...(/[*?]/.test(path) ? [] : [path])]) files.remove(file);
          files.context.findings.guesses.add('del /s may go through a junction');
        }
      }
    }),
    ...each<Builtin>('md mkdir', ({ words }, files) => {
      for (const word of words) files.write(files.place(word), 'folder');
    }),
    ...each<Builtin>('ren rename', ({ words: [source, name] }, files) => {
      if (source && name) for (const path of matching(source, files)) files.rename(path, newName(name));
    }),
    move: transfer(matching, (source, destination, files) => files.move(source, destination)),
    copy: transfer(filesOf, (source, destination, files) => files.like('cp', ['--', source, destination])),
    mklink({ words: [link, target] }, files) {
      if (link && target) files.change(files.place(link), { leaves: { linkTo: files.place(target) } });
    },
  } satisfies Record<string, Builtin>),
);
