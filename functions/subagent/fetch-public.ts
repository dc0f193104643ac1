import { lookup } from 'node:dns';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { Readable } from 'node:stream';
import { isPublicAddress } from './addresses.ts';

/** Connects to exactly the addresses that were checked, which prevents DNS rebinding. */
const lookupPublic: LookupFunction = (hostname, options, done) =>
  lookup(hostname, { ...options, all: true }, (error, found) => {
    const [first] = found ?? [];
    if (error || !first) done(error ?? new Error('the name has no address'), []);
    else if (!found.every(({ address }) => isPublicAddress(address))) done(new Error('the name is private'), []);
    else if (options.all) done(null, found);
    else done(null, first.address, first.family);
  });

const agent = new https.Agent({ keepAlive: true, lookup: lookupPublic });

/** On Node: one request to an https URL on the public internet. It follows no redirect. */
export async function fetchPublic(request: Request): Promise<Response> {
  const { method, signal } = request;
  const body = Buffer.from(await request.arrayBuffer());
  return new Promise((resolve, reject) => {
    const headers = Object.fromEntries(request.headers);
    const outgoing = https.request(request.url, { method, headers, signal, agent }, (reply) => {
      const { statusCode: status = 0 } = reply;
      if (status === 200) return resolve(new Response(Readable.toWeb(reply) as ReadableStream));
      reply.destroy();
      resolve(new Response(null, { status: status > 200 && status < 600 ? status : 502 }));
    });
    outgoing.on('error', reject).end(body);
  });
}
