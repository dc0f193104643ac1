import * as z from 'zod';
import { RandomId } from '../../../../shared/protocol/ids.ts';
import { InvalidInput, parse } from '../../../../shared/protocol/parse.ts';
import { ServiceError } from '../../../client/index.ts';
import type { Env } from '../../doors/door.ts';
import { messageOf } from '../../errors.ts';
import { readUserText } from '../../settings/user-file.ts';
import { fetchFor } from '../proxy.ts';

const TIMEOUT_MILLISECONDS = 5000;

/** A CI job's proof of who it is: its OIDC token, or the way to ask GitHub Actions for one. */
export type Job = { org?: string } & ({ idToken: string } | { requestUrl: string; bearer: string; audience?: string });

/** The OIDC token that the job's author gave us. */
export function givenJob(env: Env): Job | undefined {
  const file = env.UNREGRET_OIDC_TOKEN_FILE;
  const idToken = env.UNREGRET_OIDC_TOKEN?.trim() || (file ? readUserText(file)?.trim() : undefined);
  if (idToken) return { org: chosenOrg(env), idToken };
  if (file) throw new InvalidInput(`UNREGRET_OIDC_TOKEN_FILE names ${file}, which is missing or empty.`);
  return undefined;
}

/** GitHub Actions sets these in a job that has `permissions: id-token: write`. */
export function actionsJob(env: Env): Job | undefined {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: requestUrl, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = env;
  if (!requestUrl || !bearer) return undefined;
  return { org: chosenOrg(env), requestUrl, bearer, audience: env.UNREGRET_OIDC_AUDIENCE?.trim() || undefined };
}

export function chosenOrg(env: Env): string | undefined {
  const org = env.UNREGRET_ORG?.trim().toLowerCase();
  return org ? parse(RandomId, org, "The organisation's id") : undefined;
}

/** The job's ID token. The requested audience is this service alone, unless the job names another. */
export async function idTokenOf(job: Job, serviceUrl: string, env: Env): Promise<string> {
  if ('idToken' in job) return job.idToken;
  try {
    const url = new URL(job.requestUrl);
    url.searchParams.set('audience', job.audience ?? serviceUrl);
    const headers = { authorization: `Bearer ${job.bearer}` };
    const response = await fetchFor(env)(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return parse(z.object({ value: z.string() }), await response.json(), 'its answer').value;
  } catch (cause) {
    throw new ServiceError(0, 'unreachable', `GitHub Actions gave no OIDC token: ${messageOf(cause)}.`, { cause });
  }
}
