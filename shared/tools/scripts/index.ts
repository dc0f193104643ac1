import type { Rule } from '../../shell/rules/rule.ts';
import { interpreters } from './code/index.ts';
import { launchers } from './launchers.ts';
import { make } from './make/index.ts';
import { packageScripts } from './packages.ts';
import { shells } from './shells.ts';
import { windowsShells } from './windows-shells.ts';

/** Programs that run a script, a recipe or inline code. */
export const scriptRules: readonly Rule[] = [
  shells,
  ...windowsShells,
  make,
  ...packageScripts,
  ...launchers,
  ...interpreters,
];
