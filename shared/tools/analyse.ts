import type { Dialect } from '../shell/dialect.ts';
import type { Findings } from '../shell/findings.ts';
import type { Inquiry } from '../shell/inquiry.ts';
import { canProduce, interpret, interpretAlone } from '../shell/interpret.ts';
import { RULEBOOK } from './rulebook.ts';

/** The shell's interpreter, with the built-in rules. */

export function analyse(command: string, cwd: string, inquiry: Inquiry): Findings {
  return interpret(RULEBOOK, command, cwd, inquiry);
}

export function analyseAlone(command: string, dialect?: Dialect): Findings {
  return interpretAlone(RULEBOOK, command, dialect);
}

export function isProducer(command: string): boolean {
  return canProduce(RULEBOOK, command);
}
