// npm run bench [-- [--json] WORK...]
import os from 'node:os';
import { parseArgs } from 'node:util';
import { table } from '../../sdk/cli/output.ts';
import type { Row } from './measure.ts';
import { history } from './works/history.ts';
import { hooks } from './works/hooks.ts';
import { memory, memoryTenfold } from './works/memory.ts';
import { planning } from './works/planning.ts';
import { rewind } from './works/rewind.ts';
import { standing } from './works/standing.ts';
import { manyFiles, oneFile } from './works/storage.ts';
import { watchGo, watchIdle, watchMemory, watchNpm, watchPytest, watchVitest } from './works/watch.ts';

const WORKS: Record<string, () => Promise<Row[]>> = {
  hooks,
  standing,
  'watch-pytest': watchPytest,
  'watch-vitest': watchVitest,
  'watch-go': watchGo,
  'watch-npm': watchNpm,
  'watch-idle': watchIdle,
  'watch-memory': watchMemory,
  'many-files': manyFiles,
  'one-file': oneFile,
  memory,
  'memory-tenfold': memoryTenfold,
  planning,
  history,
  rewind,
};

const { values, positionals } = parseArgs({ options: { json: { type: 'boolean' } }, allowPositionals: true });
const strange = positionals.find((work) => !Object.hasOwn(WORKS, work));
if (strange) {
  console.error(`No work is called ${strange}. Choose from: ${Object.keys(WORKS).join(', ')}`);
  process.exit(2);
}

console.error(`${os.availableParallelism()} × ${os.cpus()[0].model}, Node ${process.versions.node}`);
const rows: Row[] = [];
for (const work of positionals.length > 0 ? positionals : Object.keys(WORKS)) {
  console.error(`Measuring ${work}`);
  rows.push(...(await WORKS[work]()));
}

const cells = ({ name, unit, ours, peer, against, ratio, target }: Row) => [
  name,
  `${ours.toFixed(1)} ${unit}`,
  `${peer.toFixed(1)} ${unit}, ${against}`,
  ratio.toFixed(2),
  `${target}${ratio > target ? ' MISSED' : ''}`,
];
const heading = ['WORK', 'OURS', 'PEER', 'RATIO', 'TARGET'];
console.log(values.json ? JSON.stringify(rows, null, 2) : table([heading, ...rows.map(cells)]).join('\n'));
