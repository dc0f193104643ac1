import type { Route } from '../../../functions/http/route.ts';
import { oidcProvider } from '../../support/oidc.ts';
import { leasedPack, newBackup, newOrg } from '../../support/service.ts';
import { SAMPLES } from '../route-samples.ts';

interface Reached {
  url: string;
  operatorSecret: string;
}

/** The routes that need no token, and so have no sample in the tests of who is refused. */
const OPEN_SAMPLES = {
  async 'login.provider'({ admin, org }) {
    const { issuer } = await oidcProvider();
    const rule = {
      signIn: 'person',
      issuer,
      audience: 'cli',
      claims: { email: '*@example.com' },
      member: '{email}',
      role: 'agent',
    };
    await admin.trust.set({ revision: 0, rules: [rule], blocked: [] });
    return { query: { org } };
  },
  async 'login.exchange'({ admin, org, url: audience }) {
    const { issuer, jobToken } = await oidcProvider();
    const rule = { signIn: 'job', issuer, audience, claims: { ref: 'main' }, member: 'ci', role: 'writer' };
    await admin.trust.set({ revision: 0, rules: [rule], blocked: [] });
    return { body: { org, idToken: await jobToken(audience, { ref: 'main' }) } };
  },
  'tickets.redeem': async ({ admin }) => ({ body: { ticket: (await admin.tickets.create()).ticket } }),
};

/** Makes an organisation with one backup, and returns a function that sends a request which this route should serve. */
export async function prepareRequest({ url, operatorSecret }: Reached, route: Route, sample?: object) {
  const made = await newOrg({ url, retries: 0 }, operatorSecret);
  const { token: agent, client, vault } = await made.join('dev');
  const { pack, lease } = await leasedPack(client, vault);
  const { id: backup } = await client.backups.commit(newBackup(vault, { leases: [lease] }));
  const tokens = { anyone: undefined, writer: agent, agent, admin: made.adminToken, operator: operatorSecret };
  const request = (line: string, token?: string, init: RequestInit = {}) => {
    const [method, path] = line.split(' ');
    return fetch(url + path, { ...init, method, headers: token ? { authorization: `Bearer ${token}` } : {} });
  };
  const context = { ...made, url, tokens, request, vault, pack: pack.id, lease, backup };
  const { id, query, body } = sample ?? (await { ...SAMPLES, ...OPEN_SAMPLES }[route.name]?.(context)) ?? {};
  const line = `${route.method.toUpperCase()} ${route.path.replace(/\{\w+\}/, id)}?${new URLSearchParams(query)}`;
  const init = { body: body instanceof Uint8Array ? body : JSON.stringify(body) };
  return () => request(line, tokens[route.access], init);
}
