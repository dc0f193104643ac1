import { randomBytes } from 'node:crypto';
import { decodeJwt } from 'jose';
import { randomId } from '../../shared/protocol/ids.ts';
import { plainBackup, plainCommit } from '../support/plain.ts';
import { newAfter, newBackup, newPack, wrapKey } from '../support/service.ts';

const RULE = {
  description: 'd',
  when: [{ program: 'jot', args: [] }],
  steps: [{ kind: 'files', paths: ['a'], reason: 'r' }],
};
const PLAYBOOK = { name: 'jot', tools: ['jot'], text: 't' };

/** A request that succeeds for its rightful sender, for each route that needs more than its path. */
export const SAMPLES = {
  'orgs.create': () => ({ body: { name: 'initech' } }),
  'orgs.adminToken': ({ org }) => ({ id: org, body: { member: 'rescued' } }),
  'tokens.create': () => ({ body: { role: 'agent', member: 'dev' } }),
  'tokens.revoke': ({ tokens }) => ({ id: decodeJwt(tokens.agent).jti }),
  'trust.set': () => ({ body: { revision: 0, rules: [], blocked: ['gone'] } }),
  'members.report': ({ vault }) => ({ body: { vault, version: '1.0.0', pending: { backups: 0, bytes: 0 } } }),
  'policy.set': () => ({ body: { onGap: 'deny' } }),
  'plans.create': () => ({ body: { call: { tool: 'shell', input: { command: 'rm /srv/a' }, cwd: '/srv' } } }),
  'rules.add': () => ({ body: RULE }),
  'rules.decide': async ({ admin }) => ({ id: (await admin.rules.add(RULE)).id, body: { status: 'rejected' } }),
  'rules.remove': async ({ admin }) => ({ id: (await admin.rules.add(RULE)).id }),
  'rules.learn': () => ({ body: { continuation: '' } }),
  'model.set': () => ({ body: { api: 'openai', url: 'https://model.invalid/v1', name: 'm' } }),
  'model.setPlaybook': () => ({ body: PLAYBOOK }),
  'model.removePlaybook': ({ admin }) => admin.model.setPlaybook(PLAYBOOK).then(() => ({ id: PLAYBOOK.name })),
  'vaults.create': async ({ admin }) => ({
    body: { id: randomId(), wrappedKey: await wrapKey(admin, randomBytes(32)) },
  }),
  'keys.change': async ({ admin }) => ({ body: { from: (await admin.orgs.self()).publicKey.kid } }),
  'keys.rewrap': async ({ admin }) => ({
    body: { vaults: (await admin.vaults.list()).map((vault) => ({ ...vault, signature: 'A'.repeat(86) })) },
  }),
  'keys.rotateSecret': () => ({ body: { keepTokens: true } }),
  'vaults.get': ({ vault }) => ({ id: vault }),
  'vaults.key': ({ vault }) => ({ id: vault }),
  'packs.upload': ({ vault }) => ({ body: newPack(vault, randomBytes(100)) }),
  'packs.lease': ({ vault, pack }) => ({ body: { vault, packs: [pack] } }),
  'packs.list': ({ vault }) => ({ query: { vault } }),
  'packs.get': ({ vault, pack }) => ({ id: pack, query: { vault } }),
  'backups.commit': ({ vault, lease }) => ({ body: newBackup(vault, { leases: [lease] }) }),
  'backups.commitAfter': ({ backup }) => ({ id: backup, body: newAfter() }),
  'backups.get': ({ backup }) => ({ id: backup }),
  'backups.timeline': () => ({ body: {} }),
  'backups.open': ({ backup }) => ({ id: backup }),
  'plain.commit': async ({ request, tokens }) => ({ body: await plainCommit(request, tokens.agent, 'output') }),
  'plain.commitAfter': async (context) => ({ ...(await SAMPLES['plain.get'](context)), body: { listings: [null] } }),
  async 'plain.undo'({ request, tokens }) {
    const commit = await plainCommit(request, tokens.agent, 'output');
    const body = JSON.stringify({ ...commit, steps: [{ ...commit.steps[0], listing: '1\ta\n' }] });
    const { id } = await (await request('POST /v1/plain/backups', tokens.agent, { body })).json();
    return { id, body: { step: 0, listing: '' } };
  },
  'plain.get': ({ request, tokens }) => plainBackup(request, tokens.agent, 'output'),
  'plain.download': async (context) => ({ ...(await SAMPLES['plain.get'](context)), query: { step: 0 } }),
  'backups.purge': ({ backup }) => ({ id: backup }),
  'backups.pin': ({ backup }) => ({ id: backup }),
  'backups.unpin': ({ backup }) => ({ id: backup }),
  'policy.preview': () => ({ body: { retention: { days: 1 } } }),
  'vaults.purge': () => ({ query: { member: 'dev' } }),
  'vaults.status': ({ vault }) => ({ id: vault }),
  'holds.create': ({ backup }) => ({ body: { scope: { backup } } }),
  'holds.release': async ({ admin }) => ({ id: (await admin.holds.create({ scope: { org: true } })).id }),
};
