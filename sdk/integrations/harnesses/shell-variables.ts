import { writeStartup } from '../../system/watch/startup.ts';
import { answer } from './dialect/reply.ts';
import type { Harness } from './harness.ts';

/** The way in for a plug-in that can set its shells' variables. It asks for them with the event `start`. */
export const throughVariables: Harness['wayIn'] = ({ type }, env) =>
  type === 'start' ? answer(writeStartup(env)) : undefined;

/** For a JavaScript plug-in's source. It asks again if unregret's folder has been deleted since. */
export const SHELL_VARIABLES = `
let variables = {};

/** The variables by which a call's shell gets into unregret's watch. */
async function shellVariables() {
  const { existsSync } = await import('node:fs');
  if (!existsSync(variables.BASH_ENV ?? '')) variables = await hook(() => ({ hook_event_name: 'start' }));
  return variables;
}
`;
