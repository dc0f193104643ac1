import fs from 'node:fs';
import { expect, test } from 'vitest';
import { KnownPolicy } from '../../../../sdk/core/account/policy.ts';
import { scratch } from '../../../support/scratch.ts';

test('a policy that cannot be read in full is refused, and the last one stays', () => {
  const known = new KnownPolicy(scratch().root);
  known.update({ onGap: 'deny' });
  known.expire();
  expect(() => known.update({ onGap: 'warn', novelty: true })).toThrow(/service's policy.*novelty/s);
  expect([known.current.onGap, known.fresh]).toEqual(['deny', false]);
});

test('a damaged file keeps calls on the machine, until the policy is fetched again', () => {
  const folder = scratch().root;
  fs.writeFileSync(`${folder}/policy.json`, JSON.stringify({ onGap: 7, privacy: { neverCapture: { paths: ['/a'] } } }));
  const known = new KnownPolicy(folder);
  expect(known.current.privacy).toMatchObject({ planning: 'local', neverCapture: { paths: ['/a'] } });
  known.update({});
  expect(known.current.privacy.planning).toBe('redacted');
});
