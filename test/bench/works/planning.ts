import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Client } from '../../../sdk/client/index.ts';
import { planOn } from '../../support/planner.ts';
import { Scratch } from '../../support/scratch.ts';
import { quantile, type Row, row } from '../measure.ts';

const LIMIT_MILLISECONDS = 5;
/** Node goes on compiling for thousands of requests, so a process that has just started has a figure of its own. */
const [FIRST, LATER] = [10_000, 5000];
const [AGENTS, RULES] = [10, 20];
const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

/** Loaded into the service. It notes the CPU time of the whole process as each request arrives, and tells when asked. */
const METER = `
  import { subscribe } from 'node:diagnostics_channel';
  const marks = [];
  subscribe('http.server.request.start', () => {
    const { user, system } = process.cpuUsage();
    marks.push((user + system) / 1000);
  });
  process.on('message', () => process.send(marks));`;

const FILES = {
  'build/a.o': '',
  'src/main.c': '',
  'package.json': '{"scripts":{"clean":"rm -rf dist && mkdir dist"}}',
};
const COMMANDS = [
  'rm -rf build dist "$HOME/.cache/app"',
  'mv src/main.c src/app.c && sed -i s/main/app/g Makefile',
  'for name in a b c d; do cp "src/$name.c" "backup/$name.c" && : >"src/$name.c"; done',
  'cat >config.json <<EOF\n{"debug": true}\nEOF',
  'npm run clean',
  'python job.py ~/data --overwrite 2>&1 | tee job.log',
  'find build -name "*.o" -delete',
  'git reset --hard origin/main && git clean -fdx',
  `psql postgres://app@localhost/shop -c "DELETE FROM orders WHERE created < now() - interval '30 days'"`,
  'redis-cli -n 2 DEL session:1 session:2',
  'ssh deploy@web "cd /srv/app && sudo rm -r uploads"',
  'rsync -a --delete build/ /srv/www/',
];

/**
 * A request costs all the CPU time of `unregret serve`, on every thread, from its arrival to that of the next. So HTTP,
 * the log, garbage collection and compilation all count.
 */
export async function planning(): Promise<Row[]> {
  const place = new Scratch();
  const meter = `data:text/javascript,${encodeURIComponent(METER)}`;
  const service = spawn(process.execPath, ['--import', meter, CLI, 'serve', '--json', '--port', '0'], {
    cwd: place.cwd,
    env: place.env,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const ended = once(service, 'exit');
  try {
    const { agents, guidance } = await organise(service);
    const requests = COMMANDS.map((command) => ({ ...planOn(command, { files: FILES }).request, guidance }));
    // The last only ends the one before it.
    for (let at = 0; at <= FIRST + LATER; at++) {
      const plan = await agents[at % AGENTS].plans.create(requests[at % requests.length]);
      if (plan.status !== 'ready') throw new Error(`The service gave no plan: ${JSON.stringify(plan)}`);
    }
    service.send('marks');
    const marks: number[] = (await once(service, 'message'))[0].slice(-FIRST - LATER - 1);
    const costs = marks.slice(1).map((mark, at) => mark - marks[at]);
    const figure = (name: string, some: number[], share: number) =>
      row({
        name: `Planning by rule, CPU in the service: ${name}`,
        ours: quantile(some, share),
        peer: LIMIT_MILLISECONDS,
        against: 'limit',
        target: 1,
      });
    return [
      figure('median', costs.slice(FIRST), 0.5),
      figure('p99', costs.slice(FIRST), 0.99),
      figure('p99 of the first 10,000 after a start', costs.slice(0, FIRST), 0.99),
    ];
  } finally {
    service.kill();
    await ended;
    place.remove();
  }
}

/** An organisation with a policy, rules and agents of its own, so that a request reads all that it can. */
async function organise({ stdout, stderr }: ChildProcess): Promise<{ agents: Client[]; guidance: string }> {
  stderr.resume();
  const [started] = await once(createInterface({ input: stdout }), 'line');
  const { url, adminToken, error } = JSON.parse(started);
  if (error) throw new Error(`The service did not start: ${error.message}`);
  const admin = new Client({ url, token: adminToken });
  await admin.policy.set({ retention: { days: 14 }, privacy: { neverCapture: { paths: ['*.pem', '~/.ssh'] } } });
  for (let at = 0; at < RULES; at++) {
    await admin.rules.add({
      description: `tool${at} deletes a notebook`,
      when: [{ program: `tool${at}`, args: ['purge', '{book}'] }],
      steps: [{ kind: 'files', paths: [`~/.tool${at}/{book}`], reason: 'it deletes this notebook' }],
    });
  }
  const agents: Client[] = [];
  for (let at = 0; at < AGENTS; at++) {
    const { token } = await admin.tokens.create({ role: 'agent', member: `dev-${at}` });
    agents.push(new Client({ url, token, retries: 0 }));
  }
  return { agents, guidance: (await admin.rules.guidance()).tag };
}
