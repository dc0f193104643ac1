import { awsRule } from '../aws/rule.ts';
import type { Kind } from '../kind.ts';
import { dynamodb as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reported } from './reported.ts';
import { dynamodb as rule } from './rules.ts';

export const dynamodb: Kind = {
  rules: [awsRule('dynamodb', rule)],
  footprints: { dynamodb: footprint },
  commands: [commands],
  reported,
};
