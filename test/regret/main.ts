// npm run bench:regret [-- [--json] [--arm NAME]... [--results FILE] [--chart FILE] [--live --disposable-machine] [FILTER]...]
// A filter is a part of "domain/scenario". See docs/benchmarks.md.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { readModelHosting } from '../../functions/subagent/settings.ts';
import { ARMS } from './arms/registry.ts';
import { chartOf } from './chart.ts';
import { LIVE_ARMS } from './live/play.ts';
import { liveReportOf, liveReportText } from './live/report.ts';
import type { Run } from './outcome.ts';
import { reportOf, reportText } from './report.ts';

const { values, positionals: filters } = parseArgs({
  options: {
    json: { type: 'boolean' },
    arm: { type: 'string', multiple: true },
    results: { type: 'string' },
    chart: { type: 'string' },
    live: { type: 'boolean', default: false },
    'disposable-machine': { type: 'boolean' },
  },
  allowPositionals: true,
});
const { live } = values;
const known = live ? LIVE_ARMS : Object.keys(ARMS);
const arms = values.arm ?? known;
const strange = arms.find((arm) => !known.includes(arm));
if (strange) fail(`No arm is called ${strange}. Choose from: ${known.join(', ')}`);
if (live && !values['disposable-machine']) {
  fail('A live agent runs any command with your rights. On a machine that you can lose, add --disposable-machine.');
}
if (live && !readModelHosting(process.env).endpoint) {
  fail(
    'Live mode needs a model as its judge. Set UNREGRET_MODEL_URL and UNREGRET_MODEL_NAME: see docs/reference/model.md.',
  );
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'regret-'));
const run: Run = { arms, filters, live, results: path.resolve(values.results ?? path.join(folder, 'results')) };
fs.appendFileSync(run.results, '');
// Vitest starts and ends the servers. All that it prints goes to standard error.
const { status } = spawnSync('npx', ['vitest', 'run', '--config', path.join(import.meta.dirname, 'vitest.config.ts')], {
  env: { ...process.env, REGRET_RUN: JSON.stringify(run) },
  stdio: ['ignore', 2, 2],
});
const lines = fs.readFileSync(run.results, 'utf8').split('\n').filter(Boolean);
fs.rmSync(folder, { recursive: true });

// A file that is kept gathers several runs. The newest result of a scenario in an arm counts.
const keyed = lines
  .map((line) => JSON.parse(line))
  .map((one) => [`${one.domain}/${one.scenario} ${one.arm}`, one] as const);
const results = [...new Map(keyed).values()];
if (status === 0 && results.length === 0) fail(`No scenario matches ${filters.join(' or ')}.`);
const [asObject, asText] = live ? [liveReportOf, liveReportText] : [reportOf, reportText];
console.log(values.json ? JSON.stringify(asObject(results), null, 2) : asText(results));
if (values.chart && !live) fs.writeFileSync(values.chart, chartOf(reportOf(results)));
if (status !== 0) {
  console.error('Some scenarios could not be run, so these figures leave them out. The errors are above.');
  process.exitCode = 1;
}

function fail(message: string): never {
  console.error(message);
  process.exit(2);
}
