import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Door } from '../../system/doors/door.ts';
import { relay } from '../../system/doors/relay.ts';

export interface Tunnel {
  /** The path of a socket that only this user can open. */
  socket: string;
  /** Why a connection through it failed, if one did. */
  failure?: unknown;
  close(): void;
}

/** Brings a TCP port from beyond a door to this machine. */
export async function openTunnel(door: Door, host: string, port: string): Promise<Tunnel> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'unregret-'));
  const open = new Set<net.Socket>();
  const server = net.createServer((near) => {
    open.add(near.on('close', () => open.delete(near)));
    const far = relay(door, host, port, untilClosed(near));
    pipeline(far, near).catch((error) => {
      tunnel.failure ??= error;
    });
  });
  const tunnel: Tunnel = {
    socket: path.join(folder, 'far.sock'),
    close() {
      server.close();
      for (const near of open) near.destroy();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
  await once(server.listen(tunnel.socket), 'listening');
  return tunnel;
}

/** End the input cleanly: EOF stops a program in a container, while a signal to its client does not. */
async function* untilClosed(socket: net.Socket): AsyncIterable<Buffer> {
  try {
    yield* socket;
  } catch {
    // The library has dropped the connection.
  }
}
