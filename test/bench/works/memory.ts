import fs from 'node:fs';
import { CLI } from '../../support/world.ts';
import { type Input, largeFile, tree } from '../inputs.ts';
import { type Machine, onMachine } from '../machine.ts';
import { type Row, row } from '../measure.ts';

const LIMIT_MEBIBYTES = 300;
const SNAPSHOTS = 4;

export const memory = () => peaks(tree(10_000), largeFile(512));
export const memoryTenfold = () => peaks(tree(100_000), largeFile(5120));

async function peaks(files: Input, large: Input): Promise<Row[]> {
  return [await standingPeak(files), ...(await peaksOn(files)), ...(await peaksOn(large))];
}

/** A session of opaque calls, with an edit before every other one. */
function standingPeak(input: Input): Promise<Row> {
  return onMachine(async (machine) => {
    input.write(machine.cwd);
    machine.configure({ snapshot: { seconds: 200, megabytes: 2000 } });
    for (let round = 0; round < SNAPSHOTS; round++) {
      if (round % 2 === 0) input.edit(machine.cwd);
      const call = machine.shellCall('./job');
      for (const event of ['PreToolUse', 'PostToolUse']) machine.fire(event, call);
      machine.command('flush');
    }
    return peakRow(`snapshots of ${input.name}`, residentPeak(machine));
  });
}

/** The largest resident set of any of our processes, the local service in it included. */
function peaksOn(input: Input): Promise<Row[]> {
  return onMachine(async (machine) => {
    const report = `${machine.root}/peak`;
    const peakOf = (...args: string[]) => {
      machine.run('/usr/bin/time', '--format=%M', `--output=${report}`, process.execPath, CLI, ...args);
      return Number(fs.readFileSync(report, 'utf8')) / 1024;
    };
    input.write(`${machine.cwd}/data`);
    const call = machine.shellCall('rm -rf data');
    machine.fire('PreToolUse', call);
    fs.rmSync(`${machine.cwd}/data`, { recursive: true });
    machine.fire('PostToolUse', call);
    const flush = peakOf('flush');
    const backingUp = peakRow(`backing up ${input.name}`, Math.max(flush, residentPeak(machine)));
    return [backingUp, peakRow(`restoring ${input.name}`, peakOf('undo', '--yes'))];
  });
}

export function residentPeak(machine: Machine): number {
  const { pid } = JSON.parse(machine.command('status', '--json')).resident;
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

export function peakRow(work: string, ours: number): Row {
  return row({ name: `Peak memory, ${work}`, unit: 'MiB', ours, peer: LIMIT_MEBIBYTES, against: 'limit', target: 1 });
}
