import path from 'node:path';
import { expect } from 'vitest';
import { needs } from '../../support/programs.ts';
import type { World } from '../../support/world.ts';

/** Puts the real clients on a world's PATH, with the variables that lead them to a server. */
export function withClients(here: World, env: Record<string, string>): World {
  const folder = path.dirname(needs('vault', 'npm run test:services -- stores') as string);
  Object.assign(here.env, env, { PATH: `${folder}:${here.env.PATH}` });
  return here;
}

/** From the built hook to the loss, and back by the built command. */
export function lossAndUndo(here: World, command: string, state: () => unknown) {
  const before = state();
  expect(here.hook('PreToolUse', command)).toMatchObject({ status: 0, stdout: '', stderr: '' });
  here.sh(command);
  here.hook('PostToolUse', command);
  expect(state()).not.toEqual(before);
  const undone = here.unregret(['undo', '--yes', '--json']);
  expect({ status: undone.status, stderr: undone.stderr }).toEqual({ status: 0, stderr: '' });
  expect(state()).toEqual(before);
  return undone.json();
}
