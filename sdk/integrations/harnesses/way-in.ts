import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../system/doors/door.ts';
import { quietly } from '../../system/errors.ts';
import { entryFile, watchesFolder } from '../../system/watch/entry.ts';
import type { Harness, HookEvent, HookReply } from './harness.ts';

/** Lets a harness's way in see an event, and notes that the harness is set up for it. */
export function openWayIn(harness: Harness, event: HookEvent, env: Env): HookReply | undefined {
  return quietly(() => {
    const reply = harness.wayIn?.(event, env);
    if (event.type === 'start') fs.writeFileSync(markOf(harness, env), '');
    return reply;
  });
}

/**
 * Whether a call's shell will source `enter.sh`. Some captures then wait for that, so it takes evidence: hooks that an
 * earlier release installed have no way in.
 */
export function hasWayIn(harness: Harness, env: Env, cwd: string): boolean {
  const isSetUp = (): boolean => harness.hasWayIn?.(env, cwd) ?? fs.existsSync(markOf(harness, env));
  return (env.UNREGRET_WATCHED === '1' || isSetUp()) && fs.existsSync(entryFile(env));
}

function markOf({ name }: Harness, env: Env): string {
  return path.join(watchesFolder(env), `${name}.started`);
}
