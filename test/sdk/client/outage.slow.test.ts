import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Client } from '../../../sdk/client/index.ts';
import { OutageCheck } from '../../../sdk/system/service/outage.ts';
import { listening } from '../../support/listening.ts';
import { scratch } from '../../support/scratch.ts';

describe('a command that can do without the service', () => {
  const file = () => `${scratch().root}/latency.json`;
  function clientOf(url: string, latencyFile: string, enabled = true) {
    const sent: string[] = [];
    const outage = new OutageCheck(url, (request) => sent.push(request.url) && fetch(request), latencyFile);
    outage.enabled = enabled;
    return { sent, client: new Client({ url, token: 'token', fetch: outage.fetch, timeout: 600_000 }) };
  }

  it.each([
    ['hangs', () => {}],
    ['drops connections', (request) => request.destroy()],
    ['is behind a gateway that fails', (_, response) => response.writeHead(503, { 'retry-after': '59' }).end()],
  ])('finds out once that it %s', async (_, handler) => {
    const { client, sent } = clientOf((await listening(handler)).url, file());
    await expect(client.policy.get()).rejects.toMatchObject({ status: 0, code: 'unreachable' });
    const count = sent.length;
    await expect(client.orgs.self()).rejects.toMatchObject({ status: 0 });
    expect(sent).toHaveLength(count);
  });

  it('waits for a slow request while the service is healthy, and for a service known to be slow', async () => {
    let slow = /policy/;
    const { url } = await listening(async (request, response) => {
      if (slow.test(request.url)) await sleep(2700);
      response.end('{}');
    });
    const known = file();
    await Promise.all([clientOf(url, file()).client.policy.get(), clientOf(url, known, false).client.policy.get()]);
    slow = /./;
    expect(await clientOf(url, known).client.policy.get()).toEqual({});
  });
});
