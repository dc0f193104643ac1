import type { Door } from './door.ts';

/** A variable of the environment beyond a door, such as a container's. Throws if it is not set there. */
export async function variableBeyond(door: Door, name: string): Promise<string> {
  const { status, stdout, stderr } = await door.run(['printenv', name]);
  if (status !== 0) throw new Error(stderr.trim() || `${name} is not set where the call runs`);
  return stdout.toString().replace(/\n$/, '');
}
