import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import readline from 'node:readline';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { launcher } from '../../../../sdk/system/watch/environment.ts';
import { scratch } from '../../../support/scratch.ts';
import { hasKernelWatch, until } from '../../../support/watched.ts';

/** Starts a line of bash under the filter, with a server that lets everything go on. Without `place`, it runs bare. */
async function start(place: 'beside' | 'above' | undefined, script: string, env = {}) {
  const here = scratch();
  const socket = `${here.root}/socket`;
  fs.writeFileSync(`${here.root}/setup.json`, JSON.stringify({ socket, skip: { '/dev': true }, programs: [] }));
  const heard: { kernel?: string; effect?: { does: string; path: string } }[] = [];
  const server = net.createServer((connection) =>
    readline.createInterface(connection).on('line', (line) => {
      const message = JSON.parse(line);
      heard.push(message);
      if (message.id) connection.write(`{"id":${message.id}}\n`);
    }),
  );
  await once(server.listen(socket), 'listening');
  onTestFinished(() => void server.close());
  const [program = '', ...args] = [...(place ? [...launcher(place), 'bash'] : []), 'bash', '-c', script];
  const child = spawn(program, args, { cwd: here.cwd, env: { ...here.env, UNREGRET_WATCH: here.root, ...env } });
  const done = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  const ended = () => until(() => heard.some(({ kernel }) => kernel === 'ended'));
  return { here, child, heard, done, ended };
}

describe.skipIf(!hasKernelWatch).each(['beside', 'above'] as const)('a program with the supervisor %s it', (place) => {
  test('has the input, output, variables, descriptors and signal settings that it would have had', async () => {
    const script = `cat; echo to stderr >&2; env | grep -v -e ^UNREGRET -e ^HOME -e ^PWD | sort; ls /proc/self/fd
      grep -E '^Sig(Blk|Ign)' /proc/self/status; jobs; umask; exit 3`;
    const env = { PERL5OPT: '-Mno_such_module', PERL_UNICODE: 'SDA', LANG: 'xx_YY.UTF-8', WORD: 'é' };
    const results = [];
    for (const where of [place, undefined]) {
      const { child, done } = await start(where, script, env);
      child.stdin.end('input');
      results.push(await done);
    }
    expect(results[0]).toEqual(results[1]);
  });

  test.each(['SIGTERM', 'SIGKILL'] as const)('is ended by %s', async (signal) => {
    const { here, child, done, ended } = await start(place, 'touch ready; read');
    await until(() => fs.existsSync(`${here.cwd}/ready`));
    child.kill(signal);
    expect((await done)[0]).toEqual([null, signal]);
    await ended();
  });

  test('closes its output when it ends, while its job is watched on', async () => {
    const { here, heard, done, ended } = await start(
      place,
      '(until [ -e go ]; do sleep 0.02; done; rm go) &>/dev/null <&- &',
    );
    expect((await done)[0]).toEqual([0, null]);
    here.sh('touch go');
    await ended();
    expect(heard.flatMap(({ effect }) => effect ?? [])).toEqual([{ does: 'remove', path: `${here.cwd}/go` }]);
  });
});
