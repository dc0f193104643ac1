import { type Arg, after, isLiteral, prefixOf, show } from '../arg.ts';

/**
 * A program's options, each under a name of the rule's choosing, as spellings with spaces between them. `=` ends one
 * that takes a value, and `[=]` one whose value is optional and so must be attached. A long spelling may have one dash.
 *
 * @example
 * { recursive: '-r -R --recursive', target: '-t= --target-directory=', inPlace: '-i[=] --in-place[=]' }
 */
export type OptionTable<Name extends string> = Readonly<Record<Name, string>>;

export interface ParseSettings {
  /** Options end at the first operand, as for a wrapper, a subcommand or a BSD tool. */
  stopAtOperand?: boolean;
  /** Long options must be spelled in full. */
  exact?: boolean;
}

export interface Option<Name extends string> {
  name: Name;
  /** As the table spells it, without `=`. */
  spelling: string;
  value?: Arg;
}

export interface Options<Name extends string> {
  /** In order. */
  readonly given: readonly Option<Name>[];
  readonly operands: readonly Arg[];
  /** Options that the table lacks, that are ambiguous, or whose value is missing. What follows one may be misread. */
  readonly unknown: readonly string[];
  /** An operand is not known well enough to rule out that it is an option. */
  readonly uncertain: boolean;
  /** How many operands came before `--`, if there was one. */
  readonly dashes: number | undefined;
  has(name: Name): boolean;
  /** The last value given for an option. */
  value(name: Name): Arg | undefined;
  values(name: Name): Arg[];
}

interface Spelling<Name extends string> {
  name: Name;
  spelling: string;
  takes: 'nothing' | 'value' | 'attached';
}

const compiled = new WeakMap<object, Map<string, Spelling<string>>>();

/** Reads arguments as `getopt_long` does: clusters, attached values, unique prefixes of long options, and `--`. */
export function parseOptions<Name extends string>(
  args: readonly Arg[],
  table: OptionTable<Name>,
  { stopAtOperand = false, exact = false }: ParseSettings = {},
): Options<Name> {
  const spellings = spellingsOf(table);
  const given: Option<Name>[] = [];
  const operands: Arg[] = [];
  const unknown: string[] = [];
  let uncertain = false;
  let dashes: number | undefined;
  let at = 0;

  function take({ name, spelling, takes }: Spelling<Name>, attached: Arg | undefined): void {
    const value = attached ?? (takes === 'value' ? args[at++] : undefined);
    if (takes === 'value' ? value === undefined : takes === 'nothing' && value !== undefined) unknown.push(spelling);
    else given.push(value === undefined ? { name, spelling } : { name, spelling, value });
  }

  function readLong(arg: Arg, text: string, word: string): void {
    const complete = isLiteral(arg) || word !== text;
    const option = complete ? (spellings.get(word) ?? (exact ? undefined : byPrefix(spellings, word))) : undefined;
    if (option) take(option, word === text ? undefined : after(arg, word.length + 1));
    else unknown.push(complete ? word : show(arg));
  }

  function readCluster(arg: Arg, text: string): void {
    for (let index = 1; index < text.length; index++) {
      const option = spellings.get(`-${text[index]}`);
      if (!option) unknown.push(`-${text[index]}`);
      else if (option.takes === 'nothing') take(option, undefined);
      else {
        take(option, index + 1 < text.length || !isLiteral(arg) ? after(arg, index + 1) : undefined);
        return;
      }
    }
    if (!isLiteral(arg)) unknown.push(show(arg));
  }

  while (at < args.length && dashes === undefined) {
    const arg = args[at++] as Arg;
    const text = prefixOf(arg);
    const word = text.split('=', 1)[0] as string;
    if (arg === '--') dashes = operands.length;
    else if (arg === '-' || !text.startsWith('-')) {
      operands.push(arg);
      uncertain ||= mayBeOption(arg);
      if (stopAtOperand) break;
    } else if (text.startsWith('--') || (word.length > 2 && spellings.has(word))) readLong(arg, text, word);
    else readCluster(arg, text);
  }

  const values = (name: Name): Arg[] =>
    given.flatMap((option) => (option.name === name && option.value !== undefined ? [option.value] : []));
  return {
    given,
    operands: operands.concat(args.slice(at)),
    unknown,
    uncertain,
    dashes,
    has: (name) => given.some((option) => option.name === name),
    value: (name) => values(name).at(-1),
    values,
  };
}

/** Whether a flag that may be given as `--flag=false` is on. One whose value is not known may be. */
export function isOn<Name extends string>({ given }: Options<Name>, name: Name): boolean {
  const last = given.findLast((option) => option.name === name);
  return last !== undefined && !(isLiteral(last.value) && /^(false|f|0)$/i.test(last.value));
}

function mayBeOption(arg: Arg): boolean {
  return !isLiteral(arg) && arg.kind === 'unknown' && arg.prefix === '' && !arg.within && arg.pattern === undefined;
}

function spellingsOf<Name extends string>(table: OptionTable<Name>): Map<string, Spelling<Name>> {
  let spellings = compiled.get(table);
  if (!spellings) {
    spellings = new Map();
    for (const [name, list] of Object.entries<string>(table)) {
      for (const entry of list.match(/\S+/g) ?? []) {
        const takes = entry.endsWith('[=]') ? 'attached' : entry.endsWith('=') ? 'value' : 'nothing';
        const spelling = entry.replace(/(\[=\]|=)$/, '');
        spellings.set(spelling, { name, spelling, takes });
      }
    }
    compiled.set(table, spellings);
  }
  return spellings as Map<string, Spelling<Name>>;
}

function byPrefix<Name extends string>(all: Map<string, Spelling<Name>>, prefix: string): Spelling<Name> | undefined {
  const [first, ...others] = [...all.values()].filter(({ spelling }) => spelling.startsWith(prefix));
  return others.every(({ name, takes }) => name === first?.name && takes === first.takes) ? first : undefined;
}
