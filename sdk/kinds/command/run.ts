import { hardened, reachOf } from '../../../shared/kinds/command/readers.ts';
import type { Door } from '../../system/doors/door.ts';
import type { Limits } from '../driver.ts';

/** Throws unless an expanded command may take its credentials to each host that it contacts. */
export function admitReader(argv: readonly string[], { approval }: Limits): void {
  for (const url of reachOf(argv)?.urls ?? []) approval?.admit(new URL(url).hostname);
}

/** Runs an expanded, checked command without a shell. Kills it once it has printed `most` bytes. */
export async function runReader(
  argv: readonly string[],
  door: Door,
  { cwd, most }: { cwd: string; most: number },
): Promise<{ output: Buffer; whole: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of door.stream(hardened(argv), { cwd, env: { LC_MESSAGES: 'C' } })) {
    pieces.push(piece);
    size += piece.length;
    if (size > most) break;
  }
  return { output: Buffer.concat(pieces), whole: size <= most };
}
