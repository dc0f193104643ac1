import type { Env } from '../system/doors/door.ts';
import type { Self } from '../system/processes.ts';

/** What the entry point read from the process. */
export interface Invocation {
  self: Self;
  env: Env;
  cwd: string;
}

export async function readStandardInput(): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of process.stdin) pieces.push(piece);
  return Buffer.concat(pieces);
}
