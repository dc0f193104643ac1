import { type Arg, isLiteral, show } from '../../shell/arg.ts';
import type { Invocation } from '../../shell/rules/rule.ts';

const PROFILES = '.profile .bash_profile .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish'.split(' ');

/** A script that is run as it is downloaded cannot be read first. Installers edit the shell's profiles and the crontab. */
export function expectInstaller(run: Invocation, script: Arg | undefined): void {
  if (script === undefined || isLiteral(script) || !/\b(?:curl|wget)\b/.test(show(script))) return;
  for (const name of PROFILES) run.mention(`~/${name}`);
  if (run.kindOf('/usr/bin/crontab') === 'file') {
    run.step({ kind: 'crontab', target: {}, reason: 'a downloaded script may replace the jobs', precaution: true });
  }
}
