import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Scratch } from './scratch.ts';

interface ServerProgram {
  command(port: number): string[];
  env: Record<string, string>;
  /** The server is up once a GET of this is answered with 200. */
  readyPath: string;
}

/** Runs an HTTP server on a free port of loopback, in a scratch folder of its own. */
export async function startProgram({ command, env, readyPath }: ServerProgram) {
  const place = new Scratch();
  const port = await freePort();
  const [program, ...args] = command(port);
  // In a process group of its own, so that what it starts ends with it.
  const child = spawn(program, args, { cwd: place.cwd, env: { ...place.env, ...env }, detached: true });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  await once(child, 'spawn');
  const closed = once(child, 'close');

  const running = () => child.exitCode === null && child.signalCode === null;
  const kill = () => running() && process.kill(-(child.pid as number), 'SIGKILL');
  process.once('exit', kill);
  const stop = async () => {
    process.off('exit', kill);
    if (kill()) await closed;
    place.remove();
  };

  const url = `http://127.0.0.1:${port}`;
  for (const deadline = Date.now() + 100_000; running() && Date.now() < deadline; await sleep(100)) {
    const response = await fetch(url + readyPath, { signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
    await response?.arrayBuffer();
    if (response?.ok) return { url, pid: child.pid as number, output: () => output, stop };
  }
  await stop();
  throw new Error(`${program} did not start:\n${output}`);
}

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
