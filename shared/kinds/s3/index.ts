import { awsRule } from '../aws/rule.ts';
import type { Kind } from '../kind.ts';
import { s3 as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reported } from './reported.ts';
import { rclone } from './rules/rclone.ts';
import { s3 as highLevel } from './rules/s3.ts';
import { s3api } from './rules/s3api.ts';

export const s3: Kind = {
  rules: [awsRule('s3', highLevel), awsRule('s3api', s3api), rclone],
  footprints: { s3: footprint },
  commands: [commands],
  reported,
};
