import type { HttpCredential, SecretPart } from '../../../shared/kinds/http/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { lookUp, remedyFor } from '../common/references.ts';

export type Credential = Pick<HttpCredential, 'as' | 'name'> & { value: string };

const QUIET_GH = { GH_NO_UPDATE_NOTIFIER: '1', GH_TELEMETRY: '0', GH_PROMPT_DISABLED: '1' };

/** The credentials with each reference followed: in the agent's environment at capture, in the person's at undo. */
export async function findCredentials(wanted: readonly HttpCredential[], door: Door): Promise<Credential[]> {
  const found: Credential[] = [];
  for (const { as, name, value, optional } of wanted) {
    const texts = await Promise.all(value.map((part) => textOf(part, door)));
    const lacking = value[texts.indexOf(undefined)];
    if (lacking === undefined) found.push({ as, name, value: texts.join('') });
    else if (!optional) throw new Error(`the call's credentials cannot be found: ${describe(lacking)}`);
  }
  return found;
}

async function textOf(part: SecretPart, door: Door): Promise<string | undefined> {
  if (typeof part === 'string') return part;
  if (!('gh' in part)) return lookUp(part, door.env) || undefined;
  const { status, stdout } = await door.run(['gh', 'auth', 'token', '--hostname', part.gh], { env: QUIET_GH });
  return (status === 0 && stdout.toString().trim()) || undefined;
}

function describe(part: SecretPart): string {
  if (typeof part === 'string') return 'they are empty';
  return 'gh' in part ? `gh is not logged in to ${part.gh}` : remedyFor(part);
}
