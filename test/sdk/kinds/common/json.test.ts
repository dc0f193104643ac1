import { expect, test } from 'vitest';
import { parseJson, writeJson } from '../../../../sdk/kinds/common/json.ts';

test.each([
  '[9007199254740993,-0.12345678901234567890e-7,1]',
  '{"9007199254740993":"9007199254740993"}',
  String.raw`["\"9007199254740993","\\",9007199254740993]`,
])('%s is written as it was read', (json) => {
  expect(writeJson(parseJson(`\uFEFF${json}`))).toBe(json);
});

test('a string may have millions of escapes', () => {
  expect(parseJson(`"${'x\\n'.repeat(5e6)}"`)).toHaveLength(1e7);
});
