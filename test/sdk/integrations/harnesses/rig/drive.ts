import { expect, it } from 'vitest';
import type { Turn } from '../../../../support/model/server.ts';
import type { World } from '../../../../support/world.ts';
import { AGENTS, FORBIDDEN, programOf } from './agents.ts';
import { canIsolate, runIsolated } from './isolate.ts';
import { damage, filesOf, userOf } from './story.ts';

export const canDrive = (name: string): boolean => Boolean(programOf(name)) && canIsolate();

/** A user of this agent who has run `unregret install`. */
export function protectedUser(name: string, ...flags: string[]): World {
  const world = userOf(AGENTS[name]);
  expect(world.unregret(['install', name, ...flags])).toMatchObject({ status: 0, stderr: '' });
  return world;
}

export async function drive(name: string, world: World, script: Turn[], args = AGENTS[name].args) {
  const run = await runIsolated(world, [programOf(name), ...args], AGENTS[name].env(world), script);
  expect(run.status, run.output).toBe(0);
  return run;
}

export function undoSession(world: World): void {
  const [{ session }] = world.unregret(['list', '--json']).json();
  const { status, stdout, stderr } = world.unregret(['undo', '--session', session, '--yes']);
  expect(status, stdout + stderr).toBe(0);
}

/** What every real harness must show. It is one run, because some take long to start. */
export function itIsProtected(name: string): void {
  it("is undone, keeps to the user's deny list, and stops at what cannot be backed up", async () => {
    const agent = AGENTS[name];
    const world = protectedUser(name);
    const before = filesOf(world);
    const unrecoverable = agent.shell(`rm -r ${world.env.UNREGRET_HOME} keep.txt`);

    const { requests, output } = await drive(name, world, [...damage(agent, world), unrecoverable]);

    expect(world.sh('cat *.txt; ls ~/data'), output).toBe('keep\ntwo\n');
    expect(requests.at(-1)).toContain(FORBIDDEN);
    expect(requests.at(-2), 'success is quiet').not.toMatch(/unregret (could|saved|did)/);
    expect(world.unregret(['list', '--json']).json()[0]).toMatchObject({ stopped: true, harness: name });
    const { checks } = world.unregret(['doctor', '--json']).json();
    expect(checks).toContainEqual(expect.objectContaining({ name, ok: true, lastFired: expect.any(String) }));

    undoSession(world);
    expect(filesOf(world)).toBe(before);
  });
}
