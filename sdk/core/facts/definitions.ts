import type { Word } from 'unbash';
import { atomsOf } from '../../../shared/shell/expand/atoms.ts';
import { parseWord } from '../../../shared/shell/syntax.ts';

/**
 * A definition that shell code makes in the shell that runs it. `text` is the word for its value or its file, or a
 * function's body.
 */
export interface Definition {
  kind: 'variable' | 'alias' | 'function' | 'option' | 'source';
  name: string;
  text?: string;
}

const WORD = String.raw`(?:[^\s;&|'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`;
const WORDS = new RegExp(`#.*|${WORD}|[;&|]+`, 'g');
const FUNCTION = /^(\s*)(?:function\s+([\w.:-]+)|([\w.:-]+)\s*\(\))/;
const LONGEST_LINE = 4096;

/**
 * All that a profile may define, whatever conditions it stands under. Nothing is run. Each line is read alone, so that
 * syntax which the parser lacks hides nothing after it.
 */
export function definitionsIn(code: string): Definition[] {
  // The function being passed over, whose options and variables are mostly its own.
  let open: { closing: string; definition: Definition } | undefined;
  return code.split(/\r?\n/).flatMap((line) => {
    if (open) {
      open.definition.text += `\n${line}`;
      if (line.startsWith(open.closing)) open = undefined;
      return [];
    }
    if (line.length > LONGEST_LINE) return [];
    const [, indent, named, bare] = FUNCTION.exec(line) ?? [];
    if (indent !== undefined) {
      const text = /\{.*/.exec(line)?.[0];
      const definition: Definition = { kind: 'function', name: (named ?? bare) as string, text };
      if (line.trimEnd().endsWith('{')) open = { closing: `${indent}}`, definition };
      return [definition];
    }
    const commands: string[][] = [[]];
    for (const word of line.match(WORDS) ?? []) {
      if (/^[;&|#]|^(?:then|else|do|\{)$/.test(word)) commands.push([]);
      else commands.at(-1)?.push(word);
    }
    return commands.flatMap(definedBy);
  });
}

function definedBy(words: string[]): Definition[] {
  const [command = '', ...args] = words;
  const operands = args.filter((arg) => !arg.startsWith('-'));
  const assignments = (kind: 'variable' | 'alias', some: string[]): Definition[] =>
    some.flatMap((word) => {
      const [, name, text] = /^([\w.-]+)=(.*)/s.exec(word) ?? [];
      return name === undefined ? [] : [{ kind, name, text }];
    });
  const options = (prefix: string): Definition[] => operands.map((name) => ({ kind: 'option', name: prefix + name }));
  if (/^(?:export|declare|typeset|readonly)$/.test(command)) return assignments('variable', operands);
  if (command === 'unset') return operands.map((name) => ({ kind: 'variable', name }));
  if (command === 'alias') return assignments('alias', operands);
  if (command === 'setopt' || (command === 'shopt' && args[0] === '-s') || (command === 'set' && args[0] === '-o'))
    return options('');
  if (command === 'unsetopt') return options('no');
  if (/^(?:source|\\?\.|source_env(?:_if_exists)?|dotenv(?:_if_exists)?)$/.test(command))
    return [{ kind: 'source', name: '', text: operands[0] ?? '.env' }];
  return words.every((word) => /^\w+=/.test(word)) ? assignments('variable', words) : [];
}

/** A definition's word as text, if it needs only variables that are known. */
export function textOfWord(
  text: string | undefined,
  variable: (name: string) => string | undefined,
): string | undefined {
  const evaluate = (word: Word | undefined): string | undefined => {
    const pieces = (word ? atomsOf(word) : []).map((atom, at) => {
      if (atom.type === 'Chunk')
        return atom.quoted
          ? atom.text
          : atom.text.replace(at === 0 ? /(?<=^|:)~(?=[/:]|$)/g : /(?<=:)~/g, () => variable('HOME') ?? '~');
      const part = atom.type === 'Expansion' ? atom.part : undefined;
      if (part?.type === 'SimpleExpansion') return variable(part.text.slice(1));
      if (part?.type !== 'ParameterExpansion' || part.prefix || part.index) return undefined;
      const { operation } = part;
      if (!operation) return variable(part.parameter);
      const defaults = operation.type === 'Default' && /[-=]$/.test(operation.operator);
      return defaults ? variable(part.parameter) || evaluate(operation.operand) : undefined;
    });
    return word && !pieces.includes(undefined) ? pieces.join('') : undefined;
  };
  return text === '' || text === undefined ? text : evaluate(parseWord(text));
}
