import { cipherFor } from '../../../functions/plain/cipher.ts';
import { Client } from '../../../sdk/client/index.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import { backupId } from '../../../shared/protocol/ids.ts';
import { files, propose, scriptedEndpoint } from '../../support/model/endpoint.ts';
import { servedService } from '../../support/served.ts';
import { newBackup } from '../../support/service.ts';
import { world } from '../../support/world.ts';

/** A served organisation, and ways to give it a history. */
export async function team() {
  const context = await servedService();
  const { admin, url, service, clock } = context;

  /** A member whose `record` commits a backup that has a real sealed header, and no packs. */
  async function member(name: string) {
    const joined = await context.join(name);
    const cipher = cipherFor(joined.key);
    async function record(title: string, fields = {}, time = ++clock.now, sealedFields = {}) {
      const id = backupId(time);
      const header = encodeDocument({
        title,
        workspace: '/srv/app',
        manifest: { size: 0, chunks: [] },
        ...sealedFields,
      });
      const sealed = Buffer.from(await cipher.sealRecord('backup', id, header)).toString('base64');
      const capturedAt = new Date(time).toISOString();
      return joined.client.backups.commit(newBackup(joined.vault, { id, capturedAt, sealed, ...fields }));
    }
    return { ...joined, record };
  }

  /** A member with a machine, whose calls really run. */
  async function machine(name: string) {
    const { token } = await admin.tokens.create({ role: 'agent', member: name });
    return { token, client: new Client({ url, token }), here: world({ url, token }) };
  }

  /** Has the scripted model plan a call of `jot purge work`, and learn a rule from it. */
  async function learn(options = '', patternOptions: string[] = []) {
    const model = await scriptedEndpoint();
    service.model = { privateHosts: [new URL(model.url).host] };
    await admin.model.set({ api: 'openai', url: model.url, name: 'm', prices: { input: 1000, output: 1000 } });
    await admin.policy.set({ ...(await admin.policy.get()), model: { learning: 'review' } });
    const when = [{ program: 'jot', args: ['purge', '{book}', ...patternOptions] }];
    const rule = { description: 'jot deletes a notebook', when, steps: [files('~/.jot/{book}')] };
    const leave = { name: 'leave', input: {} };
    model.replies.push('WRITES', propose(files('/home/dev/.jot/work')), { name: 'rule', input: rule }, leave);
    const request = {
      call: { tool: 'shell', input: { command: `jot purge work ${options}` }, cwd: '/home/dev/app' },
      facts: [
        { kind: 'workspace', value: { root: '/home/dev/app', protect: [] } },
        { kind: 'env', name: 'HOME', value: '/home/dev' },
      ],
      model: { seconds: 60, probes: false },
    };
    let plan = await admin.plans.create(request);
    while (plan.status !== 'ready') plan = await admin.plans.create({ ...request, continuation: plan.continuation });
    return admin.rules.learn(plan.continuation);
  }

  const link = async (client = admin) => `${url}/#ticket=${(await client.tickets.create()).ticket}`;
  return { ...context, member, machine, learn, link };
}
