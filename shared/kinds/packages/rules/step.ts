import { type Arg, isLiteral } from '../../../shell/arg.ts';
import { isLocal } from '../../../shell/context.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { PackagesTarget } from '../target.ts';

/**
 * Records the versions in an environment. Installing is routine, so there the step is a precaution, which has a time
 * budget and never stops the call. `undefined` is an environment that is known only when the call runs.
 */
export function recordVersions(run: Invocation, target: PackagesTarget | undefined, removes: boolean): void {
  run.opaque(`${run.program} may run the scripts of any package`);
  const reachable = target !== undefined && (target.manager === 'apt' || isLocal(run.door));
  if (reachable) {
    const reason = `${run.program} ${removes ? 'removes' : 'may change'} packages`;
    run.step({ kind: 'packages', target, reason, precaution: !removes });
  } else {
    const why = target ? 'is on another machine' : 'is known only when it runs';
    run.gap('unsupported', `no versions were recorded, because the environment of ${run.program} ${why}`, false);
  }
}

/** Beyond ssh a manifest is only a precaution, so that an install never waits for consent. */
export function changeManifests(run: Invocation, folder: string, names: readonly string[]): void {
  for (const name of names) {
    if (isLocal(run.door)) run.change(`${folder}/${name}`, { follow: true });
    else run.mention(`${folder}/${name}`);
  }
}

/** A program as a target names it: by its absolute path, or by its name on the PATH. */
export function programOf(run: Invocation): string | undefined {
  return run.spelled.includes('/') ? run.resolve(run.spelled) : run.spelled;
}

/** A URL as it is, and a path from the root, because undo may run in another folder. */
export function placeOf(run: Invocation, value: Arg): string | undefined {
  return isLiteral(value) && /^[a-z][\w+]*:/.test(value) ? value : run.resolve(value);
}
