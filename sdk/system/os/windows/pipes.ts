import { once } from 'node:events';
import fs from 'node:fs';
import type net from 'node:net';
import { errorCode, quietly } from '../../errors.ts';
import { restrictToUser } from './access.ts';
import { call, GENERIC_READ, openHandle, SHARE_DELETE, SHARE_READ } from './kernel.ts';
import { forKernel } from './paths.ts';

/**
 * A named pipe in place of a Unix socket. Any user can list pipes, and can make one under a name that is free. So each
 * gets a random name, kept in a private file. The server holds that file open, and once it has died the name is not used.
 */

export async function listenOnPipe(server: net.Server, file: string): Promise<void> {
  const name = `\\\\.\\pipe\\unregret-${crypto.randomUUID()}`;
  await once(server.listen(name), 'listening');
  try {
    restrictToUser(name, { inherited: false });
    fs.rmSync(forKernel(file), { force: true });
    fs.writeFileSync(forKernel(file), name);
    const held = openHandle(forKernel(file), GENERIC_READ, SHARE_READ | SHARE_DELETE);
    const close = server.close.bind(server);
    // The event `close` waits for every connection, and a successor may need the file before then.
    server.close = (done) => {
      server.close = close;
      quietly(() => fs.readFileSync(forKernel(file), 'utf8') === name && fs.rmSync(forKernel(file)));
      call('CloseHandle', held);
      return close(done);
    };
  } catch (error) {
    server.close();
    throw error;
  }
}

/** Without a live server, this is a path that no one can listen on. */
export function pipeOf(file: string): string {
  const native = forKernel(file);
  try {
    fs.closeSync(fs.openSync(native, 'r+'));
  } catch (error) {
    if (errorCode(error) === 'EBUSY') return quietly(() => fs.readFileSync(native, 'utf8')) ?? `${native}\\gone`;
  }
  return `${native}\\gone`;
}
