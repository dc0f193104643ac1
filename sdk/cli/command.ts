import type { ParseArgsConfig, parseArgs } from 'node:util';
import type { Context } from '../core/context.ts';
import type { Engine } from '../core/protect/engine.ts';
import { messageOf } from '../system/errors.ts';
import type { Invocation } from './invocation.ts';
import type { Output } from './output.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, incomplete: 3 } as const;

export class UsageError extends Error {
  override readonly name = 'UsageError';
}

type Options = NonNullable<ParseArgsConfig['options']>;

export interface Run<Own extends Options = Options> extends Invocation {
  flags: ReturnType<typeof parseArgs<{ options: Own }>>['values'];
  args: string[];
  output: Output;
  /** The guard, loaded on first use, and the account and workspace that it finds for this folder. */
  engine(): Promise<Engine>;
  context(): Promise<Context>;
}

export interface Command<Own extends Options = Options> {
  /** What follows `unregret`, and then a line for each option. */
  usage: string;
  options?: Own;
  /** The fewest and the most arguments. None by default. */
  args?: [number, number];
  /** The arguments are another command, whose options we don't parse. */
  takesCommand?: boolean;
  /** Resolves to the exit code, or to nothing for 0. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
  run(run: Run<Own>): Promise<number | void>;
}

/** Only ties the type of `flags` to `options`. */
export function command<const Own extends Options>(definition: Command<Own>): Command {
  return definition as unknown as Command;
}

/** An error's message, without the advice that `parseArgs` adds about `--`. */
export function optionFault(error: unknown): string {
  return messageOf(error).replace(/\. To specify a positional.*/s, '.');
}

export function wholeNumber(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`--${flag} takes a whole number from ${least} to ${most}, not "${text}".`);
}
