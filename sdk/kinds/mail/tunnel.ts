import { Duplex, PassThrough } from 'node:stream';
import tls from 'node:tls';
import type { ImapTransport, ImapTransportOptions, ImapTransportSocket } from 'imapflow';
import type { Door } from '../../system/doors/door.ts';
import { relay } from '../../system/doors/relay.ts';

/** Connects from beyond a door, where a host's name may mean another machine. TLS still ends on this one. */
export function tunnel(door: Door): ImapTransport {
  const upgrade = (socket: Duplex, { host, servername, tls: more }: ImapTransportOptions, onSecure: () => void) =>
    tls.connect({ ...more, socket, host, servername }, onSecure);
  return {
    upgrade,
    connect(options, onConnect): ImapTransportSocket {
      const input = new PassThrough();
      const output = relay(door, options.host, String(options.port), input);
      const socket = new Duplex({ write: (piece, _, done) => input.write(piece, done), read() {} });
      socket.on('finish', () => input.end()).on('close', () => input.end());
      (async () => {
        for await (const piece of output) socket.push(piece);
        socket.push(null);
      })().catch((error) => socket.destroy(error));
      if (options.secure) return upgrade(socket, options, onConnect);
      setImmediate(onConnect);
      return Object.assign(socket, { setTimeout() {} });
    },
  };
}
