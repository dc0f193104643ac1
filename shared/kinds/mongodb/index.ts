import type { Kind } from '../kind.ts';
import { mongodb as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reportedMongo } from './reported.ts';
import { mongodbRules } from './rules/index.ts';

export const mongodb: Kind = {
  rules: mongodbRules,
  footprints: { mongodb: footprint },
  commands: [commands],
  reported: reportedMongo,
};
