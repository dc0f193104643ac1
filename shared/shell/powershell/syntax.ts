import { cacheRecent } from '../recent.ts';
import { Scanner, Unreadable } from './scanner.ts';
import { literal, readString, readWord, VARIABLE, variableName } from './strings.ts';
import type { ArgumentNode, BlockNode, CommandNode, DeclaredParameter, Jump, Node, Stage } from './tree.ts';

/** After an error the text is read on from the next line, which may go over it again. */
const MOST_ERRORS = 32;

const KEYWORD =
  /(?:if|foreach|for|while|do|switch|try|function|return|exit|throw|break|continue|trap|filter|class|enum|using|data|param|begin|process|end|clean)(?=[\s(){};]|$)/iy;
const NUMBER = /(?:0x[\da-f]+|\d+(?:\.\d+)?)(?:[kmgt]b)?(?!\w|\.\w)/iy;
const TYPE = /\[[\w.+]+(?:\[[\w., ]*\])?\]/y;
/** Attributes that change neither which code runs nor how arguments are bound. */
const ATTRIBUTE =
  /\[(?:CmdletBinding|Parameter|OutputType|Validate\w+)\((?![^()]*(?:Position|ValueFrom))[^(){}]*\)\]/iy;
const PARAMETER = /[-–-―][\p{L}_?][^\s{}();,|&.[:'"‘-„]*(?::|(?![^\s{}();,|&.[]))/uy;
const END = /[\r\n;)}]|$/y;

/** Binary operators, loosest first. The comma binds tighter than all of them. */
const OPERATORS = [
  /[-–-―](?:and|or|xor)\b/iy,
  /[-–-―](?:[ic]?(?:eq|ne|[gl][et]|(?:not)?(?:like|match|contains|in)|replace|split)|join|is|isnot|as|band|bx?or|sh[lr])\b/iy,
  /\?\?(?!=)/y,
  /\+(?![+=])|-(?![-=a-z])/iy,
  /[*/%](?![=>])/y,
  /-f\b/iy,
  /\.\./y,
];

export interface ParsedPowerShell {
  /** After an error it is the best reading of the rest. */
  script: BlockNode;
  problem?: string;
}

export const parsePowerShell = cacheRecent((source: string): ParsedPowerShell => {
  const scanner = new Scanner(source);
  const script: BlockNode = { type: 'block', parameters: [], body: [], source };
  let problem: string | undefined;
  for (let errors = 0; errors < MOST_ERRORS && !atEnd(scanner, /$/y); ) {
    const start = scanner.at;
    try {
      const parameters = script.body.length === 0 ? readHeader(scanner) : undefined;
      if (parameters) script.parameters = parameters;
      else script.body.push(readStatement(scanner));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      problem ??= error.message;
      scanner.at = start;
      scanner.take(/.[^\r\n;{]*\{?/sy);
      errors++;
    }
  }
  return { script, problem };
});

/** The value of a number as PowerShell spells it. */
export function numberOf(text: string): number | undefined {
  const [, digits, unit] =
    /^([-+]?(?:0[xb][\da-f]+?|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?))(?:u?[lsy]|[dnu])??([kmgtp]b)?$/i.exec(text) ?? [];
  const value = Number(digits) * 1024 ** (unit ? 'kmgtp'.indexOf(unit.charAt(0).toLowerCase()) + 1 : 0);
  return Number.isNaN(value) ? undefined : value;
}

function atEnd(scanner: Scanner, closer: RegExp): boolean {
  do scanner.skip(true);
  while (scanner.take(/;+/y));
  return scanner.take(closer) !== undefined;
}

function readStatements(scanner: Scanner, closer: RegExp): Node[] {
  const body: Node[] = [];
  while (!atEnd(scanner, closer)) body.push(readStatement(scanner));
  return body;
}

function readBraces(scanner: Scanner): Node[] {
  scanner.expect(/\{/y);
  return readStatements(scanner, /\}/y);
}

function readParentheses(scanner: Scanner): Node {
  scanner.expect(/\(/y);
  const node = readStatement(scanner);
  scanner.expect(/\)/y);
  return node;
}

function readGroup(scanner: Scanner, opener: '$(' | '@(' = '$('): Node {
  return { type: 'group', opener, body: readStatements(scanner, /\)/y) };
}

/** Items with commas between them, up to a closing parenthesis. */
function readList<Item>(scanner: Scanner, read: () => Item): Item[] {
  const items: Item[] = [];
  while (!scanner.next(/\)/y, true)) {
    if (items.length > 0) scanner.expect(/,/y);
    items.push(read());
  }
  return items;
}

function readHeader(scanner: Scanner): DeclaredParameter[] | undefined {
  while (scanner.next(ATTRIBUTE, true));
  return scanner.next(/param\s*\(/iy, true) ? readParameters(scanner) : undefined;
}

function readParameters(scanner: Scanner): DeclaredParameter[] {
  return readList(scanner, () => {
    let type: string | undefined;
    while (scanner.next(/(?=\$)/y, true) === undefined)
      type = scanner.next(ATTRIBUTE, true) ? type : typeName(scanner.expect(TYPE));
    const name = variableName(scanner.expect(VARIABLE)).toLowerCase();
    return { name, type, initial: scanner.next(/=/y, true) ? readExpression(scanner, false) : undefined };
  });
}

/** A script block, from after its brace. */
function readBlock(scanner: Scanner, declared: DeclaredParameter[] = []): BlockNode {
  const start = scanner.at;
  const parameters = readHeader(scanner) ?? declared;
  const body = readStatements(scanner, /\}/y);
  return { type: 'block', parameters, body, source: scanner.text.slice(start, scanner.at - 1) };
}

function readStatement(scanner: Scanner): Node {
  return scanner.nested(() => {
    const keyword = scanner.next(KEYWORD, true)?.toLowerCase();
    if (keyword) return readKeyword(keyword, scanner);
    const first = readPipeline(scanner);
    const chained: Node[] = [];
    while (scanner.next(/&&|\|\|/y)) chained.push({ type: 'if', body: [readPipeline(scanner)], otherwise: [] });
    return chained.length > 0 ? { type: 'group', opener: '$(', body: [first, ...chained] } : first;
  });
}

function readKeyword(keyword: string, scanner: Scanner): Node {
  switch (keyword) {
    case 'if': {
      const [condition, body] = [readParentheses(scanner), readBraces(scanner)];
      const other = scanner.next(/else(?:if)?(?=[\s({])/iy, true)?.toLowerCase();
      const otherwise =
        other === 'elseif' ? [scanner.nested(() => readKeyword('if', scanner))] : other ? readBraces(scanner) : [];
      return { type: 'if', condition, body, otherwise };
    }
    case 'foreach': {
      scanner.expect(/\(/y);
      const name = variableName(scanner.expect(VARIABLE));
      scanner.expect(/in\b/iy);
      const list = readStatement(scanner);
      scanner.expect(/\)/y);
      return { type: 'foreach', name, list, body: readBraces(scanner) };
    }
    case 'for': {
      scanner.expect(/\(/y);
      const [start = [], condition = [], step = []] = [/;/y, /;/y, /\)/y].map((closer) => {
        if (scanner.next(closer, true)) return [];
        const node = readStatement(scanner);
        scanner.expect(closer);
        return [node];
      });
      return { type: 'loop', start, condition, step, body: readBraces(scanner) };
    }
    case 'while':
      return { type: 'loop', start: [], condition: [readParentheses(scanner)], body: readBraces(scanner), step: [] };
    case 'do': {
      const body = readBraces(scanner);
      scanner.expect(/while|until/iy);
      return { type: 'loop', start: [], condition: [], body, step: [readParentheses(scanner)] };
    }
    case 'switch':
      return readSwitch(scanner);
    case 'try': {
      const body = readBraces(scanner);
      const handlers: Node[][] = [];
      while (scanner.next(/catch(?=[\s[{])[\s\w.,[\]]*/iy, true)) handlers.push(readBraces(scanner));
      return { type: 'try', body, handlers, last: scanner.next(/finally\b/iy, true) ? readBraces(scanner) : [] };
    }
    case 'function': {
      const name = scanner.expect(/[\w-]+/y);
      const declared = scanner.next(/\(/y, true) ? readParameters(scanner) : [];
      scanner.expect(/\{/y);
      return { type: 'function', name, block: readBlock(scanner, declared) };
    }
    default: {
      if (!/^(?:return|exit|throw|break|continue)$/.test(keyword)) return scanner.fail();
      if (scanner.next(/(?=[\r\n;)}]|$)/y) !== undefined) return { type: 'jump', jump: keyword as Jump };
      // A label would leave another loop than the nearest.
      if (keyword === 'break' || keyword === 'continue') return scanner.fail();
      return { type: 'jump', jump: keyword as Jump, value: readStatement(scanner) };
    }
  }
}

/** A `switch` is a loop over its subject in which any clause may run. */
function readSwitch(scanner: Scanner): Node {
  while (scanner.next(/-(?:regex|wildcard|exact|casesensitive)\b/iy));
  const list = readParentheses(scanner);
  const body: Node[] = [];
  scanner.expect(/\{/y);
  while (!atEnd(scanner, /\}/y)) {
    const label: Node = { type: 'cast', name: 'void', operand: readValue(scanner).value };
    body.push(label, { type: 'if', body: readBraces(scanner), otherwise: [] });
  }
  return { type: 'foreach', name: '_', list, body };
}

function readPipeline(scanner: Scanner): Node {
  const stages: Stage[] = [];
  do {
    scanner.skip(true);
    const redirects: Stage['redirects'] = [];
    const isExpression = stages.length === 0 && (scanner.peek(/[$(@[{!,+\-'"‘-„]/y) ?? scanner.peek(NUMBER));
    const node = isExpression ? readExpression(scanner) : readCommand(scanner, redirects);
    const operator = isExpression && scanner.next(/(?:[-+*/%]|\?\?)?=/y);
    if (operator) return { type: 'assign', target: node, operator, value: readStatement(scanner) };
    while (readRedirect(scanner, redirects));
    stages.push({ node, redirects });
  } while (scanner.next(/\|(?!\|)/y, true));
  const background = scanner.next(/&(?!&)/y) !== undefined;
  scanner.skip();
  if (!background && scanner.peek(END) === undefined && !scanner.peek(/&&|\|\|/y)) scanner.fail();
  const [{ node, redirects }] = stages as [Stage];
  const isPlain = stages.length === 1 && redirects.length === 0 && !background;
  return isPlain ? node : { type: 'pipeline', stages, background };
}

function readRedirect(scanner: Scanner, redirects: Stage['redirects']): boolean {
  const operator = scanner.next(/[1-6*]?>(?:&1|>)?/y);
  if (!operator) return false;
  const stream = operator.startsWith('>') ? '1' : operator.charAt(0);
  redirects.push({ stream, target: operator.endsWith('&1') ? undefined : readValue(scanner).value });
  return true;
}

function readCommand(scanner: Scanner, redirects: Stage['redirects']): CommandNode {
  const operator = scanner.take(/&|\.(?=[\s$({'"])/y);
  const name = operator ? readValue(scanner).value : readWord(scanner, readGroup);
  // Without `&`, a name is not expanded.
  if (!operator && name.type !== 'literal') scanner.fail();
  const args: ArgumentNode[] = [];
  for (scanner.skip(); scanner.peek(END) === undefined && !scanner.peek(/[|&]/y); scanner.skip()) {
    if (readRedirect(scanner, redirects)) continue;
    const verbatim = scanner.take(/--%(?=\s)(?:"[^"\r\n]*"?|[^"|\r\n](?<!&(?=&)))*/y);
    const splat = scanner.take(/@\w+/y);
    const isNamed = !verbatim && !splat && !args.some(({ value }) => value?.type === 'literal' && value.value === '--');
    const parameter = isNamed ? scanner.take(PARAMETER) : undefined;
    if (verbatim) args.push({ form: 'verbatim', value: literal(verbatim.slice(3).trim()) });
    else if (splat) args.push({ form: 'splat', value: { type: 'variable', name: splat.slice(1) } });
    else if (parameter && !parameter.endsWith(':')) args.push({ form: 'bare', parameter });
    else args.push({ ...readArgument(scanner), parameter });
  }
  return { type: 'command', name, dotted: operator === '.', args };
}

function readArgument(scanner: Scanner): ArgumentNode {
  const first = readValue(scanner);
  const items = [first.value];
  while (scanner.next(/,/y)) items.push(readValue(scanner, true).value);
  return items.length > 1 ? { form: 'bare', value: { type: 'array', items } } : first;
}

/** One value among a command's arguments. `$a.b` is a member, `$a/b` is text, and `"a"b` is two values. */
function readValue(scanner: Scanner, lines = false): { form: 'bare' | 'quoted'; value: Node } {
  scanner.skip(lines);
  if (scanner.peek(/</y)) scanner.fail();
  const form = scanner.peek(/@?['"‘-„]/y) ? 'quoted' : 'bare';
  const variable = scanner.peek(VARIABLE);
  const isWhole = variable && /^[\s&(),;{}|.[]?$/.test(scanner.text.charAt(scanner.at + variable.length));
  const isValue = form === 'quoted' || isWhole || scanner.peek(/[$@]?\(|@?\{/y);
  return { form, value: isValue ? readMembers(readPrimary(scanner), scanner) : readWord(scanner, readGroup) };
}

/** Between a method's parentheses, a comma is no operator. */
function readExpression(scanner: Scanner, commas = true): Node {
  const condition = readOperators(scanner, 0, commas);
  if (!scanner.next(/\?(?=\s)/y)) return condition;
  return scanner.nested(() => {
    const body = [readExpression(scanner, commas)];
    scanner.expect(/:/y);
    return { type: 'if', condition, body, otherwise: [readExpression(scanner, commas)] };
  });
}

function readOperators(scanner: Scanner, level: number, commas: boolean): Node {
  const pattern = OPERATORS[level];
  if (!pattern) {
    const items = [readUnary(scanner)];
    while (commas && scanner.next(/,/y)) items.push(readUnary(scanner));
    return items.length > 1 ? { type: 'array', items } : (items[0] as Node);
  }
  let left = readOperators(scanner, level + 1, commas);
  for (let found = scanner.next(pattern); found; found = scanner.next(pattern)) {
    const operator = found.toLowerCase().replace(/^[-–-―](?=\w)/, '');
    left = { type: 'binary', operator, left, right: readOperators(scanner, level + 1, commas) };
  }
  return left;
}

function readUnary(scanner: Scanner): Node {
  const operand = (): Node => scanner.nested(() => readUnary(scanner));
  const counted = (target: Node): Node => ({ type: 'assign', target, operator: '++', value: literal(1) });
  scanner.skip(true);
  if (scanner.take(/\+\+|--/y)) return counted(operand());
  if (scanner.take(/,/y)) return { type: 'array', items: [operand()] };
  const operator = scanner.take(/-(?:b?not|join|split)\b|[-+!]/iy)?.toLowerCase();
  if (operator) return { type: 'unary', operator, operand: operand() };
  const type = scanner.take(TYPE);
  if (type && scanner.next(/(?=[$(@[{\d'"])/y) !== undefined)
    return { type: 'cast', name: typeName(type), operand: operand() };
  const node = readMembers(type ? { type: 'type', name: typeName(type) } : readPrimary(scanner), scanner);
  return scanner.next(/\+\+|--/y) ? counted(node) : node;
}

function readPrimary(scanner: Scanner): Node {
  if (scanner.peek(/\(/y)) return { type: 'group', opener: '(', body: [readParentheses(scanner)] };
  const opener = scanner.take(/[$@]\(/y);
  if (opener) return readGroup(scanner, opener as '$(' | '@(');
  if (scanner.take(/\{/y)) return readBlock(scanner);
  if (scanner.take(/@\{/y)) return readTable(scanner);
  const variable = scanner.take(VARIABLE);
  if (variable) return { type: 'variable', name: variableName(variable) };
  return readString(scanner, readGroup) ?? literal(numberOf(scanner.take(NUMBER) ?? '') ?? scanner.fail());
}

function readTable(scanner: Scanner): Node {
  const entries: [Node, Node][] = [];
  while (!atEnd(scanner, /\}/y)) {
    const name = scanner.take(/\w+/y);
    const key = name ? literal(name) : readUnary(scanner);
    scanner.expect(/=/y);
    entries.push([key, readStatement(scanner)]);
  }
  return { type: 'table', entries };
}

function readMembers(start: Node, scanner: Scanner): Node {
  for (let target = start; ; ) {
    const operator = scanner.take(/\.(?!\.)|::|\[/y);
    if (!operator) return target;
    if (operator === '[') {
      target = { type: 'index', target, index: scanner.nested(() => readExpression(scanner)) };
      scanner.expect(/\]/y);
    } else {
      const spelled = scanner.take(/\w+/y);
      const name = spelled ? literal(spelled) : readPrimary(scanner);
      const listed = (): Node[] => readList(scanner, () => scanner.nested(() => readExpression(scanner, false)));
      const args = scanner.take(/\(/y) ? listed() : scanner.take(/\{/y) ? [readBlock(scanner)] : undefined;
      target = { type: 'member', target, name, args, isStatic: operator === '::' };
    }
  }
}

function typeName(spelled: string): string {
  return spelled
    .slice(1, -1)
    .toLowerCase()
    .replace(/^system\./, '');
}
