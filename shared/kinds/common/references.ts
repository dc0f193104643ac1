import { withoutMark } from '../../format/text.ts';
import { decoded } from '../../protocol/address.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import type { Password, Reference } from '../../protocol/servers/reference.ts';
import { connectionOfName, connectionOfUrl } from '../sql/connections.ts';
import { readDotenv } from '../sql/dotenv.ts';

/** What a reference means, for the planner that makes one and the driver that follows it. */

type Env = Readonly<Record<string, string | undefined>>;

const URL_WITH_LOGIN = /^(?:mongodb(?:\+srv)?|rediss?|valkeys?|imaps?):\/\/(?:[^:/?@]*:([^/?]*)@)?/i;

/** What a reference stands for. `text` is that of its file. */
export function valueIn(text: string, reference: Reference, env: Env = {}): string | undefined {
  if ('variable' in reference) return readDotenv(text, env).get(reference.variable) ?? env[reference.variable];
  const { after } = reference;
  if (after === undefined) return withoutMark(text).replace(/\r?\n$/, '') || undefined;
  const line = text
    .split('\n')
    .map((each) => each.trim())
    .find((each) => each !== '' && each.startsWith(after));
  return line?.slice(after.length).replace(/["']$/, '') || undefined;
}

/** The first variable, dotenv variable or whole file among the facts whose value `fits`. */
export function referenceTo(facts: readonly Fact[], fits: (value: string) => boolean): Reference | undefined {
  for (const fact of facts) {
    if (fact.kind === 'env' && fact.value && fits(fact.value)) return { variable: fact.name };
    if (fact.kind !== 'file' || !fact.value) continue;
    const file = fact.path;
    for (const [variable, value] of readDotenv(fact.value)) if (fits(value)) return { variable, file };
    const whole = valueIn(fact.value, { file });
    if (whole !== undefined && !whole.includes('\n') && fits(whole)) return { file };
  }
  return undefined;
}

/** The password in the value of a `login`. With a `user`, that may also be `user:password`. */
export function passwordIn(value: string, user?: string): string | undefined {
  const [url, inUrl] = URL_WITH_LOGIN.exec(value.trim()) ?? [];
  if (url !== undefined) return inUrl === undefined ? undefined : decoded(inUrl);
  if (user !== undefined && value.startsWith(`${user}:`)) return value.slice(user.length + 1);
  return connectionOfUrl(value) || /\bpassword\s*=/.test(value) ? connectionOfName(value).password : value;
}

/** A connection with a `login` in place of a password that the call got from a variable or a file. */
export function referring<Connection extends Pick<Password, 'password'>>(
  facts: readonly Fact[],
  connection: Connection,
  user?: string,
): Connection {
  const { password, ...rest } = connection;
  const login = password && referenceTo(facts, (value) => passwordIn(value, user) === password);
  return login ? ({ ...rest, login } as Connection & Password) : connection;
}
