import path from 'node:path';
import { InvalidInput } from '../../shared/protocol/parse.ts';
import { decodeUserText, readUserText } from '../system/settings/user-file.ts';
import { readStandardInput } from './invocation.ts';

/** The text of a file that an argument names, or of standard input for `-`. `what` names it in a message. */
export async function readNamedText(file: string, cwd: string, hint = ''): Promise<{ text: string; what: string }> {
  const what = file === '-' ? 'Standard input' : path.resolve(cwd, file);
  const text = file === '-' ? decodeUserText(await readStandardInput(), what) : readUserText(what);
  if (text === undefined) throw new InvalidInput(`There is no file ${what}.${hint}`);
  return { text, what };
}
