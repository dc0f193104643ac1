import { randomBytes } from 'node:crypto';
import http from 'node:http';
import { pipeline } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { onTestFinished, test } from 'vitest';
import { ROUTES } from '../../../functions/routes/index.ts';
import { prepareRequest } from '../../functions/conformance/requests.ts';
import { listening } from '../../support/model/endpoint.ts';
import { deploy } from '../../support/worker.ts';
import { bundle, cpuOf, startWorkerd } from './workerd.ts';

const RUNS = 7;
const EMPTY = 'export default { fetch: () => new Response() }';
const WORKSPACE = [{ kind: 'workspace', value: { root: '/srv', protect: [] } }];
const planOf = (command: string) => ({
  body: { call: { tool: 'shell', input: { command }, cwd: '/srv' }, facts: WORKSPACE },
});
/** The routes whose work grows with their input, beside the small request that every route gets. */
const LARGE = [
  [
    'plans.create',
    'a script of 200 lines',
    planOf(Array.from({ length: 200 }, (_, n) => `cp /srv/a${n} /srv/b${n}`).join('\n')),
  ],
  ['plain.upload', '8 MiB', { body: randomBytes(8 << 20) }],
] as const;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];
const kibibytes = (bytes: number): string => `${Math.round(bytes / 1024)} KiB`;

test("prints the Worker's size, its start-up, and each route's CPU and subrequests", async () => {
  const script = bundle();
  let subrequests = 0;
  const counting = (target: string) =>
    listening((request, response) => {
      subrequests++;
      const { method, headers } = request;
      const passed = http.request(target + request.url, { method, headers }, (reply) =>
        pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {}),
      );
      pipeline(request, passed, () => {});
    });

  let pid = 0;
  let startUp = 0;
  const running = await deploy(async (given) => {
    const settings = { ...given, UNREGRET_RATE_LIMIT: '0' };
    for (const name of ['UNREGRET_DYNAMODB_ENDPOINT', 'UNREGRET_S3_ENDPOINT'])
      settings[name] = await counting(given[name]);
    const cpuToStart = async (text: string) => {
      const started = await startWorkerd(text, settings);
      const cpu = cpuOf(started.pid);
      await started.stop();
      return cpu;
    };
    const differences = [];
    for (let run = 0; run < RUNS; run++) differences.push((await cpuToStart(script)) - (await cpuToStart(EMPTY)));
    startUp = median(differences);
    const workerd = await startWorkerd(script, settings);
    ({ pid } = workerd);
    return workerd;
  });
  onTestFinished(running.stop);

  const rows = [];
  const large = LARGE.map(([name, what, sample]) => ({ route: ROUTES.find((one) => one.name === name), what, sample }));
  // Walking every organisation's keys would measure how many this run has made, so those routes go first.
  const routes = ROUTES.toSorted((a, b) => Number(b.access === 'operator') - Number(a.access === 'operator'));
  for (const { route, what, sample } of [...routes.map((one) => ({ route: one })), ...large]) {
    const [times, counts] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      const send = await prepareRequest(running, route, sample);
      const [cpu, count] = [cpuOf(pid), subrequests];
      const response = await send();
      const text = await response.text();
      if (!response.ok) throw new Error(`${route.name} answered ${response.status}: ${text}`);
      times.push(cpuOf(pid) - cpu);
      counts.push(subrequests - count);
    }
    const name = `\`${route.name}\`${what ? `, ${what}` : ''}`;
    rows.push(`| ${name} | ${median(times).toFixed(0)} | ${Math.max(...times).toFixed(0)} | ${median(counts)} |`);
  }
  console.log(
    [
      `Script: ${kibibytes(Buffer.byteLength(script))}, and ${kibibytes(gzipSync(script).length)} with gzip`,
      `Start-up and first request: ${startUp.toFixed(0)} ms of CPU`,
      '| Route | CPU, median ms | CPU, most ms | Subrequests |\n|---|--:|--:|--:|',
      ...rows.sort(),
    ].join('\n'),
  );
});
