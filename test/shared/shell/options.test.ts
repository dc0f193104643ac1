import { expect, test } from 'vitest';
import { unknown } from '../../../shared/shell/arg.ts';
import { parseOptions } from '../../../shared/shell/rules/options.ts';

const TABLE = {
  all: '-a --all',
  target: '-t= --target=',
  tidy: '--tidy',
  suffix: '-i[=] --in-place[=]',
  name: '-name=',
};

test.each([
  ['x -at d y', ['all', 'target=d'], ['x', 'y'], []],
  ['-td --target e --tar=f', ['target=d', 'target=e', 'target=f'], [], []],
  ['-i x -i.bak --in-place y', ['suffix', 'suffix=.bak', 'suffix'], ['x', 'y'], []],
  ['-name n - -- -a', ['name=n'], ['-', '-a'], []],
  ['-az --t --all=1 --other -t', ['all'], [], ['-z', '--t', '--all', '--other', '-t']],
])('%s', (line, given, operands, unknownOptions) => {
  const options = parseOptions(line.split(' '), TABLE);
  expect(options.given.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`))).toEqual(given);
  expect(options).toMatchObject({ operands, unknown: unknownOptions, uncertain: false });
});

test('options may end at the first operand', () => {
  expect(parseOptions(['-a', 'run', '-t'], TABLE, { stopAtOperand: true })).toMatchObject({
    operands: ['run', '-t'],
    unknown: [],
  });
});

test('a word that is not known may be an option, unless its start says otherwise', () => {
  expect(parseOptions([unknown('$X')], TABLE).uncertain).toBe(true);
  const options = parseOptions(
    [unknown('a/$X', { prefix: 'a/' }), unknown('--target=d/$X', { prefix: '--target=d/' })],
    TABLE,
  );
  expect([options.uncertain, options.value('target')]).toMatchObject([false, { prefix: 'd/' }]);
});
