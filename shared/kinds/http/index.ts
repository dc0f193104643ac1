import type { Kind } from '../kind.ts';
import { http as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { readers } from './readers.ts';
import { reported } from './reported.ts';
import { httpRules } from './rules/index.ts';

export const http: Kind = {
  rules: httpRules,
  readers,
  footprints: { http: footprint },
  commands: [commands],
  reported,
};
