import type { Kind } from '../kind.ts';
import { command as commands } from './commands.ts';

export const command: Kind = { commands: [commands] };
