import { expect, it } from 'vitest';
import { planOn } from '../../support/planner.ts';

it.each([
  ['unregret purge --yes --member local', true],
  ['npx unregret --json purge 1map0xxazr26tc1q', true],
  ['unregret pause 2h', true],
  ['unregret rewind --to 1d --force --yes', true],
  ['unregret rewind --yes', false],
  ['unregret uninstall --all --purge --yes', true],
  ['unregret resume', false],
  ['unregret log purge', false],
])('an agent that runs `%s` is stopped: %s', (command, stopped) => {
  expect(planOn(command).gaps.some(({ code, blocking }) => code === 'store-at-risk' && blocking)).toBe(stopped);
});
