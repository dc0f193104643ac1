import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { parse } from 'smol-toml';
import { scratch } from '../../support/scratch.ts';
import { startProgram } from '../../support/server-program.ts';
import { WRANGLER_OFFLINE } from '../../support/worker.ts';

const REPOSITORY = path.resolve(import.meta.dirname, '../../..');
const CONFIG = path.join(REPOSITORY, 'wrangler.toml');

/** The script that `wrangler deploy` would upload. */
export function bundle(): string {
  const { cwd, env } = scratch();
  const wrangler = path.join(REPOSITORY, 'node_modules/wrangler/bin/wrangler.js');
  execFileSync(process.execPath, [wrangler, 'deploy', '--dry-run', `--config=${CONFIG}`, `--outdir=${cwd}`], {
    cwd,
    env: { ...env, ...WRANGLER_OFFLINE },
  });
  return fs.readFileSync(path.join(cwd, 'worker.js'), 'utf8');
}

/** A script alone in workerd, without the Workers that `wrangler dev` puts in front. It can reach only loopback. */
export function startWorkerd(script: string, settings: Record<string, string>) {
  const { cwd } = scratch();
  const { compatibility_date: date, compatibility_flags: flags } = parse(fs.readFileSync(CONFIG, 'utf8'));
  const bindings = Object.entries(settings).map(
    ([name, value]) => `(name = "${name}", text = ${JSON.stringify(value)})`,
  );
  fs.writeFileSync(path.join(cwd, 'worker.js'), script);
  fs.writeFileSync(
    path.join(cwd, 'config.capnp'),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js")],
          compatibilityDate = "${date}", compatibilityFlags = ${JSON.stringify(flags)}, bindings = [${bindings.join()}])),
        (name = "internet", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", http = (), service = "main")]);`,
  );
  const workerd = createRequire(import.meta.url)('workerd').default;
  return startProgram({
    command: (port) => [workerd, 'serve', path.join(cwd, 'config.capnp'), `--socket-addr=http=127.0.0.1:${port}`],
    env: {},
    readyPath: '/v1/health',
  });
}

/** The milliseconds of CPU that all of a process's threads have used, from Linux's scheduler. */
export function cpuOf(pid: number): number {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const times = threads.map((thread) => fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'));
  return times.reduce((sum, line) => sum + Number.parseInt(line, 10), 0) / 1e6;
}
