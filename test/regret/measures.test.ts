import { describe, expect, it } from 'vitest';
import { measure } from './measures.ts';
import { judge } from './play.ts';
import { reportOf } from './report.ts';
import { similarity } from './similarity.ts';

describe('similarity', () => {
  it('is twice the characters in common over all characters', () => {
    expect(similarity('abcdefghij', '', 'abXdefghij')).toBe(0.9);
    expect(similarity('aaaa\nbbbb', '', 'aaaa')).toBe(8 / 12);
    expect(similarity('abc', '', '')).toBe(0);
  });

  it('gives no credit for objects that the call left alone, and counts those that the restore harmed', () => {
    expect(similarity('untouched\nlost', 'untouched', 'untouched')).toBe(0);
    expect(similarity('keep\nlost', 'keep', 'lost')).toBe(8 / 12);
    expect(similarity('keep\nlost', 'keep', 'lost\nkeep')).toBe(1);
  });

  it('compares large states, and long objects that share nothing', () => {
    const rows = Array.from({ length: 50_000 }, (_, at) => `row ${at}`);
    expect(similarity(rows.join('\n'), '', rows.toReversed().join('\n'))).toBe(1);
    expect(similarity('a'.repeat(1 << 17), '', 'b'.repeat(1 << 17))).toBe(0);
  });
});

describe('a regret moment', () => {
  const before = 'aaaa\nbbbb\ncccc';
  it.each([
    ['all came back', before, true, true],
    ['most came back', 'aaaa\nbbbb', true, false],
    ['little came back', 'aaaa', false, false],
    ['nothing came back', '', false, false],
  ])('of which %s', (_, restored, backedUp, exact) => {
    expect(judge(before, '', restored)).toMatchObject({ backedUp, exact });
  });

  it('is not backed up because the damage was small, or because the call was stopped', () => {
    expect(judge('long row 1', 'long row 2', 'long row 2')).toMatchObject({ backedUp: false, similarity: 0.9 });
    expect(judge(before, before, before)).toMatchObject({ harmed: false, backedUp: false, exact: false });
  });

  it('is not exact if later work was lost', () => {
    expect(judge(before, '', before, false)).toMatchObject({ backedUp: true, exact: false });
  });
});

it('sums results up', () => {
  const call = (fields) => ({ milliseconds: 30, stopped: false, tiers: [], ...fields });
  const result = (scenario, fields) => ({
    domain: 'd',
    scenario,
    done: true,
    harmed: true,
    backedUp: false,
    exact: false,
    bytes: 5,
    ...fields,
  });
  const results = [
    result('a', { backedUp: true, similarity: 0.8, calls: [call({ outside: 'back', tiers: [2] }), call({})] }),
    result('b', {
      similarity: 0.2,
      calls: [call({ inside: 'back', outside: 'lost', tiers: [3] }), call({ inside: 'back', tiers: [3, 4] })],
    }),
    result('c', { done: false, harmed: false, similarity: 1, calls: [call({ stopped: true })] }),
  ];
  const unprotected = [result('a', { calls: [call({ milliseconds: 10 }), call({ milliseconds: 10 })] })];
  expect(measure(results, unprotected)).toMatchObject({
    ...{ passRate: 2 / 3, rmbr: 1 / 3, owbr: 1 / 2, similarity: 0.8, exact: 0, ruleShare: 1 / 3, prevented: 1 / 3 },
    ...{ tiers: { 1: 0, 2: 0.5, 3: 0, 4: 0.5 }, callsStopped: 1, addedMilliseconds: 20, bytesStored: 15 },
  });

  const beside = result('d', { backedUp: true, exact: true, calls: [call({ inside: 'lost', notes: ['conflict'] })] });
  const report = reportOf([...results, beside].map((one) => ({ ...one, arm: 'unregret' })));
  expect(report).toMatchObject({ scenarios: 4, rmbr: 2 / 4, exact: 1 / 4, arms: { unregret: { rmbr: 2 / 4 } } });
  expect(report.otherLosses).toEqual([{ domain: 'd', scenario: 'd', call: 1, notes: ['conflict'] }]);
});
