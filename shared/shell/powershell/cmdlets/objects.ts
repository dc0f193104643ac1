import { unknown } from '../../arg.ts';
import { each } from '../../rules/reader.ts';
import { operate } from '../operators.ts';
import { isProperty, propertyOf } from '../properties.ts';
import type { Session } from '../session.ts';
import {
  ANY,
  type Block,
  elementsOf,
  is,
  literalOf,
  NOTHING,
  optionsOf,
  type PsValue,
  SOME_TEXT,
  sequence,
  some,
  TEXT,
  truthOf,
} from '../values.ts';
import type { Call, Cmdlet, Cmdlets } from './cmdlet.ts';

/** Follows the script blocks among some values, such as calculated properties, for any objects of the input. */
export function followBlocks(values: readonly PsValue[], input: PsValue | undefined, session: Session): void {
  const blocksIn = (value: PsValue, depth: number): Block[] => {
    if (is(value, 'block')) return [value];
    const inner = is(value, 'list')
      ? value.items
      : is(value, 'table')
        ? [...value.entries.values()].map((entry) => entry.value)
        : [];
    return depth < 2 ? inner.flatMap((item) => blocksIn(item, depth + 1)) : [];
  };
  const sample = is(input, 'lazy') && input.text ? SOME_TEXT : ANY;
  for (const block of values.flatMap((value) => blocksIn(value, 0)))
    session.each(sample, '_', () => session.apply(block));
}

/** Runs what should be a script block. */
export function applied(value: PsValue, session: Session): PsValue {
  const run = (option: PsValue) => (): PsValue => {
    if (is(option, 'block')) return session.apply(option);
    session.doubt('a script block or method is known only when the call runs');
    return ANY;
  };
  const ways = optionsOf(value).map(run);
  return ways.length === 1 ? (ways[0] as () => PsValue)() : session.branches(ways);
}

/** The objects that may pass a test. Text is not asked for just to filter it. */
export function passing(input: PsValue, session: Session, test: (item: PsValue) => PsValue): PsValue {
  const isDeferred = is(input, 'lazy') && input.text;
  const passed = session.each(isDeferred ? SOME_TEXT : input, '_', (item) =>
    truthOf(test(item)) === false ? NOTHING : item,
  );
  return some(isDeferred ? input : passed);
}

/** A cmdlet that changes nothing, whatever it is given, although its script blocks may. */
function reader(output: (call: Call) => PsValue, parameters = ''): Cmdlet {
  return {
    parameters,
    lenient: true,
    takesBlocks: true,
    run(call) {
      followBlocks([...call.given.values(), ...call.rest], call.input, call.session);
      return output(call);
    },
  };
}

export const OBJECTS: Cmdlets = {
  'ForEach-Object': {
    parameters: 'process|membername= begin= end=',
    lenient: true,
    takesBlocks: true,
    run({ given, rest, strange, input = null, session }) {
      const blocks = [...elementsOf(given.get('process') ?? NOTHING).items, ...rest];
      const [name] = blocks;
      if (strange.length > 0) session.doubt(`no rule knows ForEach-Object ${strange[0]}`);
      if (blocks.length === 1 && typeof name === 'string' && isProperty(name)) return propertyOf(input, name, session);
      const first = given.get('begin') ?? (blocks.length > 1 ? blocks.shift() : undefined);
      const last = given.get('end') ?? (blocks.length > 1 ? blocks.pop() : undefined);
      for (const block of blocks) if (is(block, 'block')) session.unused.delete(block.node);
      return sequence([
        first ? applied(first, session) : NOTHING,
        session.each(input, '_', () => sequence(blocks.map((block) => applied(block, session)))),
        last ? applied(last, session) : NOTHING,
      ]);
    },
  },
  'Where-Object': {
    parameters: 'filterscript=0',
    lenient: true,
    takesBlocks: true,
    run({ given, args, input = ANY, session }) {
      const test = given.get('filterscript') ?? null;
      if (is(test, 'block')) session.unused.delete(test.node);
      if (typeof test !== 'string') return passing(input, session, () => applied(test, session));
      const [subject, { parameter = '' } = {}, { value = ANY } = {}] = args;
      const isComparison = args.length === 3 && subject?.value === test && parameter !== '';
      const holds = (item: PsValue): PsValue =>
        args.length === 1 || isComparison ? compared(propertyOf(item, test, session), parameter, value) : ANY;
      return passing(input, session, holds);
    },
  },
  'Select-Object': reader(({ given, rest, strange, input = ANY, session }) => {
    const name = literalOf(given.get('expandproperty'));
    if (rest.length + strange.length > 0 || given.has('property') || (given.has('expandproperty') && !name)) return ANY;
    return some(name ? propertyOf(input, name, session) : input);
  }, 'property= expandproperty= first= last= skip= skiplast= index= unique'),
  ...each(
    'Sort-Object Get-Unique',
    reader(({ input = ANY }) => some(input)),
  ),
  'Write-Output': reader(({ rest, strange, input = NOTHING }) =>
    strange.length > 0 ? ANY : sequence([input, ...rest]),
  ),
  'Get-Date': reader(({ given }) => {
    const isNumeric = /^(?:yy|MM(?!M)|dd(?!d)|HH)[\w.-]*$/.test(literalOf(given.get('format')) ?? '');
    return isNumeric ? unknown('a date', { single: true, pattern: '[0-9]*' }) : TEXT;
  }, 'format='),
  'New-Guid': reader(({ args, input, session }) =>
    args.length === 0 && input === undefined ? session.context.disk.freshName() : TEXT,
  ),
  ...each(
    'Out-String ConvertTo-Json ConvertTo-Csv Join-String Test-Path Test-Json',
    reader(() => SOME_TEXT),
  ),
  ...each(
    `Write-Host Write-Verbose Write-Warning Write-Error Write-Debug Write-Progress Write-Information Out-Null Out-Host
      Start-Sleep Set-StrictMode Clear-Host`,
    reader(() => NOTHING),
  ),
  ...each(
    `Format-Table Format-List Format-Wide Format-Custom Format-Hex Measure-Object Group-Object Compare-Object
      Select-String Select-Xml ConvertFrom-Json ConvertFrom-Csv ConvertFrom-StringData Import-Csv Get-Process Get-Command
      Get-FileHash Get-Member Get-Alias Get-Variable Get-Module Get-Host Get-PSDrive Get-ItemProperty Get-Acl Get-Service
      Get-Random Get-History Get-Job Get-Error Get-Culture Get-TimeZone Get-Uptime Get-ExecutionPolicy Get-ComputerInfo
      Get-CimInstance Get-NetTCPConnection Get-Volume New-TimeSpan`,
    reader(() => ANY),
  ),
};

function compared(subject: PsValue, parameter: string, value: PsValue): PsValue {
  if (parameter === '') return subject;
  return /^-[ic]?(?:eq|ne|(?:not)?(?:like|match|in))$/i.test(parameter)
    ? operate(parameter.slice(1).toLowerCase(), subject, value)
    : ANY;
}
