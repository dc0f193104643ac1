import { randomId } from '../shared/protocol/ids.ts';
import { createApp } from './app.ts';
import { problemResponse } from './http/problem.ts';
import { Refusal } from './refusal.ts';
import { logSweepFailure, sweepSlice } from './retention/sweep.ts';
import { isoTime, type Service } from './service.ts';
import { type Environment, readCloudSettings, readSettings, readSweepRequests, SettingsError } from './settings.ts';
import { openCloudStores } from './storage/cloud.ts';
import { readModelHosting } from './subagent/settings.ts';

/** Cache the app, not its promise: in a Worker, a request may not await what another request started. */
let app: ReturnType<typeof createApp> | undefined;

async function open(env: Environment): Promise<Service> {
  const { operatorSecret, rateLimit, sweepHours } = readSettings(env);
  const stores = await openCloudStores(readCloudSettings(env));
  return {
    ...stores,
    operatorSecret,
    rateLimit,
    sweepHours,
    model: readModelHosting(env),
    now: () => Date.now(),
    log: (line) => console.log(line),
  };
}

/** A Worker has no startup that could fail, so it reports bad settings to each caller. */
function misconfigured({ message }: SettingsError): Response {
  const requestId = randomId();
  console.log(JSON.stringify({ time: isoTime(Date.now()), level: 'error', requestId, code: 'misconfigured', message }));
  return problemResponse(new Refusal('misconfigured', message), requestId);
}

export default {
  async fetch(request: Request, env: Environment): Promise<Response> {
    try {
      app ??= createApp(await open(env));
    } catch (error) {
      if (error instanceof SettingsError) return misconfigured(error);
      throw error;
    }
    return app.fetch(request, { address: request.headers.get('cf-connecting-ip') ?? undefined });
  },

  async scheduled(_controller: unknown, env: Environment): Promise<void> {
    const [service, requests] = [await open(env), readSweepRequests(env)];
    try {
      await sweepSlice(service, requests);
    } catch (error) {
      logSweepFailure(service, error);
      // Throw so that the trigger counts as failed. The cause's message may name a key, so it stays out of the log.
      throw new Error('The sweep failed, and goes on at the next trigger.');
    }
  },
};
