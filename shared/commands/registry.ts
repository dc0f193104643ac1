import type { Step } from '../protocol/step.ts';
import { commandLine } from '../shell/quote.ts';
import { command } from './command.ts';
import { containers } from './containers.ts';
import { crontab } from './crontab.ts';
import { dynamodb } from './dynamodb.ts';
import { files } from './files.ts';
import { git, gitRemote } from './git.ts';
import { through } from './hops.ts';
import { http } from './http.ts';
import type { KindCommands } from './kind.ts';
import { kubernetes } from './kubernetes.ts';
import { mail } from './mail.ts';
import { mongodb } from './mongodb.ts';
import { packages } from './packages.ts';
import { redis } from './redis.ts';
import { s3 } from './s3.ts';
import { sql } from './sql.ts';
import { terraform } from './terraform.ts';
import { vaultKv } from './vault-kv.ts';

/** Every kind of step that has a shell form. A new one is one file, and one line here. */
const KINDS: readonly KindCommands[] = [
  // The planner makes the targets that these get, so they are not parsed again.
  files,
  sql,
  redis,
  mail,
  http,
  mongodb,
  crontab,
  s3,
  dynamodb,
  vaultKv,
  containers,
  terraform,
  packages,
  kubernetes,
  git,
  gitRemote,
  command,
];

/** A step with its `command` and `restore`, which pass through its door. It has neither if no shell leads there. */
export function withCommands(step: Step): Step {
  const commands = KINDS.find(({ kind }) => kind === step.kind);
  const target = step.target as never;
  const [backup, restore] = [commands?.command(target, step.precaution), commands?.restore(target)];
  const { door = [] } = step;
  if (backup === undefined || restore === undefined || door.some(({ via }) => via === 'mcp')) return step;
  const wrap = (script: string): string =>
    door.length === 0 ? script : commandLine(through(door, ['sh', '-c', script]));
  return { ...step, command: wrap(backup), restore: wrap(restore) };
}

export function shortfallOf({ kind, target }: Step): string | undefined {
  return KINDS.find((one) => one.kind === kind)?.shortfall?.(target as never);
}
