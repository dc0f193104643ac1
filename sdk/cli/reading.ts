import path from 'node:path';
import { Member } from '../../shared/protocol/ids.ts';
import type { Context } from '../core/context.ts';
import { findSession } from '../core/history/session-id.ts';
import { History } from '../core/undo/history.ts';
import { expandHome } from '../system/home.ts';
import type { Kit } from '../vault/custody/kit.ts';
import { type Run, UsageError } from './command.ts';

/** The options of every command that reads backups. */
export const READING = { member: { type: 'string' }, kit: { type: 'string' } } as const;
export const READING_USAGE = `
    --member NAME  another member's backups, for an admin
    --kit FILE     the recovery kit, which opens other installations' backups under customer custody`;

export async function readingContext(run: Run<typeof READING>): Promise<Context> {
  const { member } = run.flags;
  if (member !== undefined && !Member.safeParse(member).success) {
    throw new UsageError(`"${member}" is not a member's name. \`unregret members\` lists them.`);
  }
  const kit = await kitAt(run, run.flags.kit);
  const warned = new Set<string>();
  const passedOver = ({ message }: Error): void => {
    if (!warned.has(message)) run.output.warn(message);
    warned.add(message);
  };
  const context = await (await run.engine()).context({ env: run.env, cwd: run.cwd, recovering: true });
  return { ...context, reading: { ...context.reading, member, kit, passedOver } };
}

/** The whole id of the session that `--session` names, by any start that no other shares. */
export async function namedSession(
  { account, reading }: Context,
  flags: { session?: string },
): Promise<string | undefined> {
  return flags.session && findSession(new History(account, reading), flags.session);
}

export async function kitAt(run: Pick<Run, 'cwd' | 'env'>, file: string | undefined): Promise<Kit | undefined> {
  return file === undefined ? undefined : (await import('../vault/custody/kit-file.ts')).readKit(fileAt(run, file));
}

export function fileAt({ cwd, env }: Pick<Run, 'cwd' | 'env'>, file: string): string {
  return path.resolve(cwd, expandHome(file, env));
}
