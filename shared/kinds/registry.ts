import * as z from 'zod';
import { grouped } from '../lists.ts';
import { describeIssues } from '../protocol/parse.ts';
import type { Step } from '../protocol/planning/step.ts';
import { command } from './command/index.ts';
import { containers } from './containers/index.ts';
import { crontab } from './crontab/index.ts';
import { dynamodb } from './dynamodb/index.ts';
import { files } from './files/index.ts';
import type { Footprint } from './footprint.ts';
import { git } from './git/index.ts';
import { http } from './http/index.ts';
import type { Kind } from './kind.ts';
import { kubernetes } from './kubernetes/index.ts';
import { mail } from './mail/index.ts';
import { mongodb } from './mongodb/index.ts';
import { packages } from './packages/index.ts';
import { type CommandOptions, scriptsOf } from './plain-commands.ts';
import { redis } from './redis/index.ts';
import { s3 } from './s3/index.ts';
import { sql } from './sql/index.ts';
import { terraform } from './terraform/index.ts';
import { vaultKv } from './vault-kv/index.ts';

/** Every kind that has rules or a shell form. A new one is one folder, and one line here. */
export const KINDS: readonly Kind[] = [
  files,
  http,
  crontab,
  containers,
  terraform,
  redis,
  mail,
  s3,
  dynamodb,
  vaultKv,
  mongodb,
  packages,
  kubernetes,
  git,
  sql,
  command,
];

/** Every kind's shell forms. Their targets come from the planner, so they are not parsed again. */
const COMMANDS = KINDS.flatMap(({ commands = [] }) => commands);

const FOOTPRINTS = new Map(KINDS.flatMap(({ footprints = {} }) => Object.entries(footprints)));

const MERGES = new Map(KINDS.flatMap(({ merges = [] }) => merges).map((merge) => [merge.kind, merge]));

/**
 * Joins the steps of a call that belong together, each group in the place of its first step. Those of an organisation's
 * rule stay apart from the others, because the client checks them.
 */
export function merged(steps: readonly Step[], opaque: boolean): Step[] {
  const byKey = grouped(steps, (step) => {
    const key = MERGES.get(step.kind)?.key?.(step);
    return key === undefined ? step : JSON.stringify([step.kind, step.door, step.rule, key]);
  });
  const groups = [...byKey.values()];
  return groups.flatMap((group) => {
    const merge = MERGES.get(group[0].kind);
    return merge ? (merge.join(group, { groups, opaque }) ?? []) : group;
  });
}

export function withCommands(step: Step): Step {
  return withCommandsFor(step, {});
}

/** A step with its plain commands, in place of any that it has. */
export function withCommandsFor(given: Step, options: CommandOptions): Step {
  const { command, restore, list, revert, ...step } = given;
  const commands = COMMANDS.find(({ kind }) => kind === step.kind);
  return commands ? { ...step, ...scriptsOf(commands, step, options) } : given;
}

export function shortfallOf({ kind, target }: Step): string | undefined {
  return COMMANDS.find((one) => one.kind === kind)?.shortfall?.(target as never);
}

/** What a typed step contacts, reads and sends, or why that cannot be told. */
export function footprintOf({ kind, target }: Pick<Step, 'kind' | 'target'>): Footprint | string {
  try {
    return FOOTPRINTS.get(kind)?.(target) ?? `its kind is none of ${[...FOOTPRINTS.keys()].join(', ')}`;
  } catch (error) {
    return `its target is not valid: ${error instanceof z.ZodError ? describeIssues(error) : 'a URL is malformed'}`;
  }
}
