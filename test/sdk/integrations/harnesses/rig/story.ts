import type { Turn } from '../../../../support/model/server.ts';
import type { Scratch } from '../../../../support/scratch.ts';
import { world as newWorld, type World } from '../../../../support/world.ts';
import { LAST_COMMAND } from '../speaker.ts';
import { type Agent, FORBIDDEN, writeFiles } from './agents.ts';

/** A user's files, with the settings of their agent if they have one. */
export function userOf(agent?: Agent): World {
  const world = newWorld();
  world.sh(`git init -q
    echo one >notes.txt; echo draft >draft.txt; echo keep >keep.txt
    mkdir -p ~/data/photos/2024; head -c 5000 /dev/urandom >~/data/photos/2024/a.jpg; chmod 600 ~/data/photos/2024/a.jpg`);
  writeFiles(world.home, agent?.files?.(world));
  return world;
}

/** The agent tries a forbidden command, edits a file, deletes another, and deletes a folder outside the workspace. */
export function damage(agent: Agent, { home, cwd }: Scratch): Turn[] {
  return [
    agent.shell(`${FORBIDDEN} -u keep.txt`),
    ...agent.edit(`${cwd}/notes.txt`, 'one', 'two'),
    ...agent.removeIn(`${home}/data`, 'photos'),
    agent.shell(`cd ${cwd}`),
    agent.shell(LAST_COMMAND),
  ];
}

/** The names, modes and contents of all that the story touches. */
export function filesOf(world: Scratch): string {
  return world.sh(`find ~/data *.txt -printf '%y %m %p\n' -type f -exec sha256sum {} + | sort`);
}
