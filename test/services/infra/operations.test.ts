import { expect, test } from 'vitest';
import { sweepSlice } from '../../../functions/retention/sweep.ts';
import { DAY, HOUR, MINUTE } from '../../../functions/service.ts';
import { servedService } from '../../support/served.ts';
import { world } from '../../support/world.ts';

const CALLS = 50;
/** What DynamoDB bills for a row beside its value: its keys and its revision. */
const ROW_OVERHEAD_BYTES = 130;

/** Counts what the service asks of its stores, in requests and in DynamoDB's units. */
function meter({ table, blobs }, logs: string[]) {
  let counts: Record<string, number> = {};
  const add = (name: string, amount = 1) => (counts[name] = (counts[name] ?? 0) + amount);
  const bytesOf = (value) => (value ? JSON.stringify(value).length + ROW_OVERHEAD_BYTES : 0);
  const units = (bytes: number, size: number) => Math.max(1, Math.ceil(bytes / size));
  const watch = (store, name: string, note) => {
    const original = store[name].bind(store);
    store[name] = async (...args) => {
      const result = await original(...args);
      await note(result, ...args);
      return result;
    };
  };
  const bill = (kind: 'read' | 'write', amount: number, key) => {
    add(`table ${kind}s`);
    add(`${kind} units`, amount);
    // Partitions that a whole organisation shares are the ones that can run hot.
    const shared = /^\w+(#\w+)$/.exec(key.partition ?? key)?.[1];
    if (shared) add(`${kind} units of ORG${shared}`, amount);
  };
  const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
  watch(table, 'get', (row, key) => bill('read', units(bytesOf(row?.value), 4096), key));
  watch(table, 'getMany', (rows, key, sorts) => {
    const missing = sorts.length - rows.length;
    bill('read', missing + sum(rows.map(({ value }) => units(bytesOf(value), 4096))), key);
  });
  watch(table, 'query', (rows, key) => bill('read', units(sum(rows.map(({ value }) => bytesOf(value))), 4096), key));
  for (const name of ['create', 'replace', 'delete']) {
    watch(table, name, (_, key, value) => bill('write', units(bytesOf(value), 1024), key));
  }
  watch(blobs, 'signUpload', () => add('bucket PUTs'));
  for (const name of ['size', 'signDownload', 'read']) watch(blobs, name, () => add('bucket reads'));

  /** The counts since the last time, for each call. */
  return () => {
    const routes = logs.splice(0).map((line) => JSON.parse(line).route);
    add('API requests', routes.filter((route) => route && !route.startsWith('blobs.')).length);
    const each = Object.entries(counts).map(([name, count]) => [name, count / CALLS]);
    counts = {};
    return Object.fromEntries(each);
  };
}

test('a call costs no more than docs/reference/cost.md reckons with', async () => {
  const { url, admin, service, logs, clock } = await servedService();
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  const machine = world({ url, token });
  const sweepAt = async (later: number) => {
    clock.now += later;
    while (await sweepSlice(service, 900));
  };
  // The worst case: no two records share an upload, and the service remembers nothing from call to call.
  const edit = async (index: number) => {
    clock.now += MINUTE;
    const call = { tool: 'shell', input: { command: `echo ${index} > notes` }, id: `${index}`, session: 'session' };
    await machine.guard.before(call);
    await machine.guard.flush();
    machine.sh(call.input.command);
    await machine.guard.after(call);
    await machine.guard.flush();
  };
  await edit(0);
  const take = meter(service, logs);
  take();

  for (let index = 1; index <= CALLS; index++) await edit(index);
  const call = take();
  await sweepAt(10 * DAY);
  take();
  await sweepAt(2 * HOUR);
  const sweep = take();
  for (const later of [25 * DAY, 2 * HOUR, 2 * HOUR]) await sweepAt(later);
  const expiry = take();

  console.log({ call, sweep, expiry });
  // With a tenth to spare, for what the client does in the background now and then.
  const reckoned = [
    [call, { 'API requests': 9, 'read units': 26, 'write units': 14, 'bucket PUTs': 2, 'bucket reads': 2 }],
    [sweep, { 'read units': 1.8 }],
    [expiry, { 'read units': 11, 'write units': 10 }],
  ];
  for (const [counted, most] of reckoned) {
    for (const name in most) expect(counted[name], name).toBeLessThan(most[name] * 1.1);
  }
});
