import { type Arg, isLiteral, prefixOf } from '../arg.ts';
import { findRoots } from '../find-line.ts';

/** Programs whose output does not depend on anything that a call's earlier commands are likely to change. */
const STEADY = /^(?:basename|dirname|expr|id|nproc|printenv|readlink|realpath|seq|tr|uname|which|whoami)$/;
const IGNORE_INPUT =
  /^(?:basename|dirname|du|expr|fd|fdfind|find|git|id|ls|readlink|realpath|seq|stat|uname|which|whoami)$/;
const SEARCHERS = /^(?:[ef]?grep|rg|ag)$/;

export function readsInput(program: string, args: readonly Arg[]): boolean {
  const recursive = /grep$/.test(program) && hasFlag(args, /^-[a-zA-Z]*[rR]|^--recursive$/) && !hasFlag(args, /^-f?$/);
  return (!IGNORE_INPUT.test(program) && !recursive) || hasFlag(args, /^--stdin|^-files0-from$/);
}

/** The paths that a program's output may depend on. Any operand may be one. */
export function sourcesOf(program: string, args: readonly Arg[]): Arg[] {
  if (STEADY.test(program) || (program === 'git' && args[0] === 'rev-parse')) return [];
  if (program === 'git' || program === 'xargs') return ['/'];
  if (program === 'find') return [...findRoots(args), ...operandsOf(args).filter((arg) => arg !== '.')];
  const operands = operandsOf(args);
  const searches = /^(?:rg|ag|fd|fdfind)$/.test(program) || (SEARCHERS.test(program) && !readsInput(program, args));
  const inFolder = searches || (operands.length === 0 && /^(?:ls|du|tree)$/.test(program));
  return inFolder ? [...operands, '.'] : operands;
}

/** For a program that prints one path a line: where they lie, or `input` if it passes on some of those that it gets. */
export function listedBy(program: string, args: readonly Arg[]): readonly Arg[] | 'input' | undefined {
  const operands = operandsOf(args);
  if (program === 'find') return hasFlag(args, /^-(?:exec|ok|printf|ls$|files0)/) ? undefined : findRoots(args);
  if (program === 'ls') {
    if (hasFlag(args, /^-[^-]*[^-1AdrStUv]|^--/)) return undefined;
    // Without -d it prints the bare names in a folder, which say nothing of where they are.
    const named = hasFlag(args, /^-\w*d/) || operands.every((arg) => !isLiteral(arg));
    return operands.length === 0 ? ['.'] : named ? operands : undefined;
  }
  if (program === 'git') return listsNames(args) ? ['.'] : undefined;
  if (program === 'fd' || program === 'fdfind') {
    if (hasFlag(args, /^-[a-zA-Z]*[xXlL]|^--(?:exec|list|follow|format|base|search|path-sep)/)) return undefined;
    // The pattern and an option's value are operands too, and may hide that no path was given.
    return [...operands.filter((arg) => /^\/|^\.\./.test(prefixOf(arg))), '.'];
  }
  if (SEARCHERS.test(program) && hasFlag(args, /^-[a-zA-Z]*[lL]|^--files/)) {
    const paths = hasFlag(args, /^-[a-zA-Z]*[ef]|^--(?:regexp|file|files)(?:=|$)/) ? operands : operands.slice(1);
    // An option's value looks like a path too, and may hide that none was given.
    return paths.length > 0 && paths.every((path) => prefixOf(path).includes('/')) ? paths : [...paths, '.'];
  }
  const counts = operands.filter((arg) => !isLiteral(arg) || !/^\+?\d+$/.test(arg));
  if (/^(?:sort|uniq|tac|head|tail|cat)$/.test(program))
    return counts.length === 0 && !hasFlag(args, /^-\w*c/) ? 'input' : undefined;
  if (SEARCHERS.test(program))
    return operands.length <= 1 && !hasFlag(args, /^-[^-]*[^-EFPivwxz]|^--/) ? 'input' : undefined;
  return program === 'tr' && prefixes(args).join(' ') === String.raw`\n \0` ? 'input' : undefined;
}

/** Whether a lister goes through symbolic links, and so beyond the folders that it is given. */
export function followsLinks(program: string, args: readonly Arg[]): boolean {
  return hasFlag(args, /grep$/.test(program) ? /^-[a-zA-Z]*[RS]|^--dereference/ : /^-[a-zA-Z]*L$|^--?follow$/);
}

/** Whether git prints only names that cannot lead above the folder where they are used. */
function listsNames(args: readonly Arg[]): boolean {
  if (args[0] === 'diff')
    return hasFlag(args, /^--name-only$/) && !hasFlag(args, /^\/|^\.\.(?:\/|$)|^--(?:no-index|line-prefix)/);
  const lists =
    args[0] === 'ls-files' || (args[0] === 'grep' && hasFlag(args, /^-[a-zA-Z]*[lL]|^--(?:files-|name-only)/));
  return lists && !hasFlag(args, /^\/|\.\.|^:|^--full/);
}

function operandsOf(args: readonly Arg[]): Arg[] {
  return args.filter((arg) => arg !== '' && !prefixOf(arg).startsWith('-'));
}

function prefixes(args: readonly Arg[]): string[] {
  return args.map(prefixOf);
}

function hasFlag(args: readonly Arg[], pattern: RegExp): boolean {
  return prefixes(args).some((text) => pattern.test(text));
}
