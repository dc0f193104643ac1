import type { Env } from '../system/doors/door.ts';
import { readSettings, ServiceUrl } from '../system/settings/settings.ts';
import { UsageError } from './command.ts';

/** For a command that runs before there is an account: `--url`, then the environment, then the settings. */
export function serviceUrl(env: Env, flag: string | undefined): string {
  const url = flag ?? (env.UNREGRET_URL?.trim() || readSettings(env).url);
  if (url === undefined) throw new UsageError("Give the service's URL, with --url or UNREGRET_URL.");
  if (!ServiceUrl.safeParse(url).success) throw new UsageError(`The URL must be http or https, not "${url}".`);
  return url;
}
