import type { Kind } from '../kind.ts';
import { mail as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reportedMail } from './reported.ts';
import { mailRules } from './rules/index.ts';
import { merge } from './rules/steps.ts';

export const mail: Kind = {
  rules: mailRules,
  footprints: { mail: footprint },
  commands: [commands],
  merges: [merge],
  reported: reportedMail,
};
