import type { Variables } from '../../../shared/kinds/common/variables-target.ts';
import { quote } from '../../../shared/shell/quote.ts';
import type { Door } from '../../system/doors/door.ts';
import { valuesOf } from '../common/references.ts';

export interface Server {
  variables: Variables;
  cwd?: string;
}

class VaultError extends Error {
  override readonly name = 'VaultError';

  constructor(
    message: string,
    readonly status: number | undefined,
  ) {
    super(message);
  }
}

/** Many policies allow a secret's data and not its metadata. */
export function ifDenied(error: unknown): 'denied' {
  if (error instanceof VaultError && error.status === 403) return 'denied';
  throw error;
}

/** What a path holds, as JSON text. `undefined` if it holds nothing. */
export async function read(server: Server, door: Door, path: string, ...query: string[]): Promise<string | undefined> {
  try {
    return await run(server, door, ['read', '-format=json', '--', path, ...query]);
  } catch (error) {
    if (error instanceof VaultError && (error.status === 404 || error.message.startsWith('No value found')))
      return undefined;
    throw error;
  }
}

/** Runs the call's own client, which finds its token as it did for the call. Secrets travel on its input. */
export async function run({ variables, cwd }: Server, door: Door, args: string[], input = ''): Promise<string> {
  const { VAULT_TOKEN: token, ...others } = valuesOf(variables, door.env);
  const script = [
    ...(cwd === undefined ? [] : [`cd ${quote(cwd)} 2>/dev/null`]),
    ...Object.entries(others).map(([name, value]) =>
      value === undefined ? `unset ${name}` : `export ${name}=${quote(value)}`,
    ),
    ...(token ? ['IFS= read -r VAULT_TOKEN', 'export VAULT_TOKEN'] : []),
    ...(variables.VAULT_TOKEN === null ? ['unset VAULT_TOKEN'] : []),
    'unset VAULT_WRAP_TTL',
    'exec vault "$@"',
  ];
  const { status, stdout, stderr } = await door.run(['sh', '-c', script.join('; '), 'sh', ...args], {
    input: token ? `${token.trim()}\n${input}` : input,
  });
  if (status === 0) return String(stdout);
  const code = /^Code: (\d+)\./m.exec(stderr)?.[1];
  const lines = stderr.split('\n').filter((line) => line.trim() && !line.startsWith('WARNING!'));
  const message = lines.at(-1)?.replace(/^\s*\* /, '') ?? `vault exited with ${status}`;
  throw new VaultError(message, code ? Number(code) : undefined);
}
