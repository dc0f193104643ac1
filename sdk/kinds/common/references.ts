import { passwordIn, valueIn } from '../../../shared/kinds/common/references.ts';
import type { Variables } from '../../../shared/kinds/common/variables-target.ts';
import type { Password, Reference } from '../../../shared/protocol/servers/reference.ts';
import type { Door, Env } from '../../system/doors/door.ts';
import { variableBeyond } from '../../system/doors/variables.ts';
import { textIn } from './config-files.ts';

/** Secrets that a backup only refers to are found in the agent's environment at capture, and in the person's at undo. */

export function lookUp(reference: Reference, env: Env): string | undefined {
  return valueIn((reference.file !== undefined && textIn(reference.file)) || '', reference, env);
}

/** What a person must do to fix a reference that does not resolve. */
export function remedyFor(reference: Reference): string {
  const { file } = reference;
  if (!('variable' in reference)) return `put ${file} back as it was for the call`;
  return `set ${reference.variable}${file === undefined ? '' : ` in ${file}`} as it was set for the call`;
}

/** `undefined` if there is no password, or its reference does not resolve. */
export async function findPassword(given: Password, door: Door, user?: string): Promise<string | undefined> {
  const { password, login, beyond } = given;
  if (beyond?.password) return passwordIn(await variableBeyond(door, beyond.password));
  if (login === undefined) return password;
  const value = lookUp(login, door.env);
  return value === undefined ? undefined : passwordIn(value, user);
}

/** Like `findPassword`, but throws if the reference does not resolve. For a client with no fallback. */
export async function demandPassword(given: Password, door: Door, user?: string): Promise<string | undefined> {
  const password = await findPassword(given, door, user);
  if (password === undefined && given.login) throw new Error(`the password cannot be found: ${remedyFor(given.login)}`);
  return password;
}

/** The values of a call's variables, with each reference looked up again. One that was removed is `undefined`. */
export function valuesOf(variables: Variables = {}, env: Env): Env {
  const one = (value: Variables[string]): string | undefined => {
    if (value === null || typeof value === 'string') return value ?? undefined;
    return 'password' in value ? value.password : lookUp(value, env);
  };
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, one(value)]));
}

/** `variables`, plus the agent's values for these names, so that the person's environment cannot affect an undo. */
export function pinVariables(variables: Variables = {}, names: readonly string[], env: Env): Variables {
  return { ...Object.fromEntries(names.map((name) => [name, env[name] || null])), ...variables };
}
