import { expect, test } from 'vitest';
import { printable } from '../../../shared/privacy/printable.ts';

test('what a screen would obey or hide is spelled out, and other text stays', () => {
  expect(printable('\x1b[2J\r\u202e\u061c\u200b\u2028\ufeff\u{e0041}\udcff')).toBe(
    String.raw`\x1b[2J\x0d\u202e\u061c\u200b\u2028\ufeff\u{e0041}\xff`,
  );
  const ordinary = 'caf\u00e9\t\u65e5\u672c\n\u{1f4a9} \u{1f468}\u200d\u{1f469}';
  expect(printable(ordinary)).toBe(ordinary);
});
