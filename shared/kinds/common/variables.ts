import { isSecretName } from '../../privacy/names.ts';
import type { Invocation } from '../../shell/rules/rule.ts';
import { referenceTo } from './references.ts';
import type { Variables } from './variables-target.ts';

/** The variables with such names that the call itself sets or removes. `undefined` if a value is not known. */
export function assignedVariables(run: Invocation, names: Pick<RegExp, 'test'>): Variables | undefined {
  const variables: Variables = {};
  for (const [name, value] of run.assigned) {
    if (!names.test(name)) continue;
    if (value === undefined) return undefined;
    variables[name] = value && keptValue(run, name, value);
  }
  return variables;
}

/** A value as a target holds it. A secret that the call took from a variable or a file becomes a reference to that. */
export function keptValue(run: Invocation, name: string, value: string): Variables[string] {
  return isSecretName(name) ? (referenceTo(run.facts, (held) => held === value) ?? { password: value }) : value;
}
