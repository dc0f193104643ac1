import { Endpoint } from '../../shared/protocol/planning/model.ts';
import { type Environment, SettingsError } from '../settings.ts';

export type Fetch = (request: Request) => Promise<Response>;

/** What the operator says about models. */
export interface ModelHosting {
  /** For organisations that have set none of their own. */
  endpoint?: Endpoint;
  /** Daily token limit for each organisation that uses the operator's endpoint, whatever its policy says. */
  dailyTokens?: number;
  /** The `host:port`s on private networks that an organisation may name, or `*`. */
  privateHosts: string[];
  /** Refuses to connect to a name that resolves to a private address. A Worker's own `fetch` can reach none. */
  fetchPublic?: Fetch;
}

export function readModelHosting(env: Environment): ModelHosting {
  const read = (name: string): string | undefined => env[`UNREGRET_MODEL_${name}`]?.trim() || undefined;
  const listed = read('PRIVATE_HOSTS')?.toLowerCase();
  const privateHosts = listed?.split(/[\s,]+/) ?? [];
  const [url, name, key, limit] = [read('URL'), read('NAME'), read('KEY'), read('DAILY_TOKENS')];
  if (!(url || name || key)) return { privateHosts };
  if (limit && !/^\d{1,15}$/.test(limit))
    throw new SettingsError('UNREGRET_MODEL_DAILY_TOKENS must be a whole number.');

  const [input, output, cached] = read('PRICES')?.split(',').map(Number) ?? [];
  const prices = input === undefined ? undefined : { input, output, cached };
  const parsed = Endpoint.safeParse({ api: read('API')?.toLowerCase() ?? 'openai', url, name, key, prices });
  if (parsed.success) return { endpoint: parsed.data, dailyTokens: limit ? Number(limit) : undefined, privateHosts };
  const faults = parsed.error.issues.map(
    ({ path, message }) => `UNREGRET_MODEL_${String(path[0]).toUpperCase()}: ${message}`,
  );
  throw new SettingsError(`The model's settings are not valid. ${faults.join('; ')}.`);
}
