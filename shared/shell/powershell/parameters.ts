import { list } from '../rules/reader.ts';
import { numberOf } from './syntax.ts';
import type { ArgumentNode } from './tree.ts';
import { ANY, either, elementsOf, is, optionsOf, type PsValue } from './values.ts';

export interface Argument extends Omit<ArgumentNode, 'value'> {
  value?: PsValue;
  /** For `a,b`: the one word that a program gets. */
  joined?: PsValue;
}

export interface Parameter {
  /** The name, and then its aliases. */
  names: string[];
  isSwitch: boolean;
  position?: number;
}

export interface Binding {
  given: Map<string, PsValue>;
  /** Values that no parameter took. */
  rest: PsValue[];
  /** Parameters that are not declared, or are ambiguous. */
  strange: string[];
}

/**
 * Parameters with spaces between them. `=` ends one that takes a value, and its position may follow.
 *
 * @example parametersOf('path=0 literalpath|lp= recurse')
 */
export function parametersOf(table: string): Parameter[] {
  return list(table).map((entry) => {
    const [names = '', position] = entry.split('=');
    return {
      names: names.split('|'),
      isSwitch: position === undefined,
      position: position ? Number(position) : undefined,
    };
  });
}

/** Every cmdlet has these. */
export const COMMON = parametersOf(`verbose|vb debug|db whatif|wi confirm|cf erroraction|ea= warningaction|wa=
  informationaction|infa= progressaction|proga= outbuffer|ob= errorvariable|ev= warningvariable|wv=
  informationvariable|iv= outvariable|ov= pipelinevariable|pv=`);

/** Binds arguments by name, by a unique prefix of a name, and by position. A command's own parameters come first. */
export function bind(args: readonly Argument[], own: readonly Parameter[], common: readonly Parameter[] = []): Binding {
  const binding: Binding = { given: new Map(), rest: [], strange: [] };
  const all = args.flatMap(splatted);
  const end = all.findIndex(({ form, value }) => form === 'bare' && value === '--');
  for (let at = 0; at < all.length; at++) {
    const arg = all[at] as Argument;
    const parameter = arg.parameter === undefined ? undefined : find(arg.parameter, own, common);
    const next = all[at + 1];
    if (arg.parameter === undefined) binding.rest.push(...(at === end ? [] : [boundValue(arg)]));
    else if (parameter && (arg.value !== undefined || parameter.isSwitch))
      binding.given.set(nameOf(parameter), arg.value === undefined ? true : boundValue(arg));
    else if (parameter && next && next.parameter === undefined)
      binding.given.set(nameOf(parameter), boundValue(all[++at] as Argument));
    else {
      binding.strange.push(arg.parameter);
      if (arg.value !== undefined) binding.rest.push(arg.value);
    }
  }
  const isTaken = (name: string): boolean =>
    binding.given.has(name) || (/^(?:file)?path$/.test(name) && binding.given.has('literalpath'));
  const open = own.filter((parameter) => parameter.position !== undefined && !isTaken(nameOf(parameter)));
  for (const parameter of open.slice(0, binding.rest.length))
    binding.given.set(nameOf(parameter), binding.rest.shift() as PsValue);
  return binding;
}

/** `@name` as the arguments that it stands for. What is not known of it is a parameter that nothing declares. */
export function splatted(arg: Argument): Argument[] {
  if (arg.form !== 'splat') return [arg];
  const [table, other] = optionsOf(arg.value ?? null);
  if (other === undefined && is(table, 'table') && !table.open)
    return [...table.entries.values()].map(({ key, value }) => ({ form: 'quoted', parameter: `-${key}:`, value }));
  const { items, exact } = elementsOf(arg.value ?? null);
  if (!exact || items.flatMap(optionsOf).some((item) => is(item, 'table')))
    return [{ form: 'bare', parameter: '@', value: ANY }];
  return items.map((value) =>
    typeof value === 'string' && /^-[a-z]+$/i.test(value)
      ? { form: 'bare', parameter: value }
      : { form: 'bare', value },
  );
}

function nameOf({ names }: Parameter): string {
  return names[0] as string;
}

/** A bare `007` is the number 7, and its spelling is kept only where text is wanted. */
function boundValue({ form, value = null }: Argument): PsValue {
  const asNumber = (item: PsValue): PsValue => {
    const number = typeof item === 'string' && form === 'bare' ? numberOf(item) : undefined;
    return number === undefined ? item : either([item, number]);
  };
  return is(value, 'list') && value.exact && value.items.some((item) => asNumber(item) !== item)
    ? { ...value, items: value.items.map(asNumber) }
    : asNumber(value);
}

function find(spelled: string, own: readonly Parameter[], common: readonly Parameter[]): Parameter | undefined {
  const word = spelled.slice(1).replace(/:$/, '').toLowerCase();
  const exact = [...own, ...common].find(({ names }) => names.includes(word));
  const starts = ({ names }: Parameter): boolean => word !== '' && names.some((name) => name.startsWith(word));
  const [first, second] = (own.some(starts) ? own : common).filter(starts);
  return exact ?? (second ? undefined : first);
}
