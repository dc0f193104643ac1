import type { Kind } from '../kind.ts';
import { command as commands } from './commands.ts';
import { CommandTarget } from './target.ts';

export const command: Kind = {
  commands: [commands],
  bounded: {
    kind: 'command',
    refuse({ target, door }, bounds) {
      if (door?.length) return 'it goes through sudo, ssh or a container';
      const { command, restore = [] } = CommandTarget.safeParse(target).data ?? {};
      return command ? bounds.refuseCommands(command, restore) : 'it has no valid command';
    },
  },
};
