import path from 'node:path';
import * as z from 'zod';
import { type Login, Provider } from '../../../../shared/protocol/access/login.ts';
import { RandomId } from '../../../../shared/protocol/ids.ts';
import { makePrivateFolder, readDisposable, writeWhole } from '../../own-files.ts';
import { hashOf } from '../../primitives.ts';
import type { Job } from './job.ts';

/** Times are by this machine's clock, which need not agree with the service's. */
const Saved = z.object({
  version: z.literal(1),
  org: RandomId,
  member: z.string(),
  id: RandomId,
  token: z.string(),
  receivedAt: z.number(),
  seconds: z.number(),
  person: z.object({ provider: Provider, refreshToken: z.string().optional() }).optional(),
});
export type Saved = z.infer<typeof Saved>;

/** Named for the service, so that a sign-in is only ever used with the URL that it was made for. */
export function signInFile(ownFolder: string, url: string, job?: Job): string {
  const name = hashOf(JSON.stringify([plainUrl(url), job])).slice(0, 32);
  return path.join(ownFolder, 'sign-ins', `${job ? 'job' : 'person'}-${name}.json`);
}

export function plainUrl(url: string): string {
  return new URL(url).href.replace(/\/+$/, '');
}

export function readSaved(file: string): Saved | undefined {
  return Saved.safeParse(readDisposable(file)).data;
}

export function save(file: string, saved: Saved): Saved {
  makePrivateFolder(path.dirname(file));
  writeWhole(file, JSON.stringify(saved));
  return saved;
}

export function fromLogin({ org, member, id, token, seconds }: Login, person?: Saved['person']): Saved {
  return { version: 1, org, member, id, token, receivedAt: Date.now(), seconds, person };
}
