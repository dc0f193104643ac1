import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import type { Inspection } from '../harness.ts';

/** Lets `look` fill in an inspection. A file that cannot be read is one more problem, not a failure. */
export async function inspection(file: string, look: (found: Inspection) => Promise<void>): Promise<Inspection> {
  const found: Inspection = { file, installed: false, problems: [] };
  try {
    await look(found);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!(error instanceof InvalidInput) && !code) throw error;
    found.problems.push(message);
  }
  return found;
}
