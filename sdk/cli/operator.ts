import { Client, ServiceError } from '../client/index.ts';
import type { Env } from '../system/doors/door.ts';
import { fetchFor } from '../system/service/proxy.ts';
import { UsageError } from './command.ts';

/** Runs an action as the service's operator, who has its secret and no account. */
export async function asOperator<T>(env: Env, url: string, act: (client: Client) => Promise<T>): Promise<T> {
  const token = env.UNREGRET_OPERATOR_SECRET?.trim() || env.UNREGRET_TOKEN?.trim();
  if (!token) throw new UsageError("Set UNREGRET_OPERATOR_SECRET to the service's own value of it.");
  try {
    return await act(new Client({ url, token, fetch: fetchFor(env) }));
  } catch (error) {
    if (!(error instanceof ServiceError) || error.code !== 'unauthenticated') throw error;
    const message = "That is not the service's UNREGRET_OPERATOR_SECRET, or the service was started without one.";
    throw new ServiceError(error.status, error.code, message);
  }
}
