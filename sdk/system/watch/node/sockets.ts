import type { SocketAddress } from '../../../../shared/protocol/planning/effect.ts';
import type { Channel } from './channel.ts';
import type { Connection, Conversation, Handle } from './connection.ts';
import { DatabaseClients } from './databases.ts';
import { placeOf } from './disk.ts';
import type { Variables } from './environment.ts';
import { bySymbol, type Hook, hook, type Members, prototypeOf, whenBound } from './hooks.ts';
import { redisConversation } from './redis.ts';
import { Requests } from './requests.ts';
import { watchTlsFiles } from './tls.ts';

const LOOPBACK = /^(?:127\.|::1?$|::ffff:127\.|0\.0\.0\.0$)/;
const ENCODINGS = { Ascii: 'latin1', Latin1: 'latin1', Utf8: 'utf8', Ucs2: 'utf16le' } as const;

/**
 * Reads what the program writes to the connections that it opens, above TLS. So every client library is seen, also
 * inside a bundle or a test runner's sandbox, and a mock that takes the place of a socket is not.
 */
export function watchSockets(channel: Channel, { byKernel, env }: { byKernel: boolean; env: Variables }): void {
  const requests = new Requests(channel, env);
  const databases = new DatabaseClients(channel);
  const connections = new WeakMap<Handle, { address: SocketAddress; conversation?: Conversation }>();
  /** This thread's own servers, by port or path. They cannot answer a capture while the thread is held. */
  const servers = new Map<number | string, Handle>();
  watchTlsFiles();

  function isOwn(address: SocketAddress): boolean {
    const server = servers.get('socket' in address ? address.socket : LOOPBACK.test(address.host) ? address.port : '');
    return server !== undefined && server.fd >= 0;
  }

  /** The first bytes tell the protocol. */
  function recognise(connection: Connection, first: Buffer): Conversation {
    const unknown: Conversation = () => {
      if (!byKernel) channel.holdOnce({ does: 'connect', address: connection.address });
    };
    return (
      requests.conversation(connection, first, unknown) ??
      databases.conversation(connection) ??
      redisConversation(channel, connection, first) ??
      unknown
    );
  }

  function describe(handle: Handle, address: SocketAddress): Connection {
    const host = bySymbol(handle, 'owner_symbol')?._host;
    const named = typeof host === 'string' && 'host' in address ? { ...address, host } : address;
    return { handle, address: named, resolved: address };
  }

  const writing = (piecesOf: (args: unknown[]) => Buffer[]): Hook => ({
    before(args, self) {
      const writer = self as Handle;
      const handle = writer._parent ?? writer;
      const known = connections.get(handle);
      const pieces = known ? piecesOf(args).filter(({ length }) => length > 0) : [];
      if (!known || !pieces[0]) return;
      known.conversation ??= recognise(describe(handle, known.address), pieces[0]);
      known.conversation(pieces, writer === handle ? undefined : bySymbol(writer, 'owner_symbol'));
    },
    refused(error, _, writer) {
      (bySymbol(writer, 'owner_symbol') as { destroy(error: Error): void }).destroy(error);
      return error.errno;
    },
  });

  function hookWrites(prototype: Members): void {
    for (const [name, encoding] of Object.entries(ENCODINGS)) {
      hook(
        prototype,
        `write${name}String`,
        writing(([, text]) => [bytesOf(text, encoding)]),
      );
    }
    hook(
      prototype,
      'writeBuffer',
      writing(([, bytes]) => [bytesOf(bytes)]),
    );
    hook(prototype, 'writev', writing(piecesOfVector));
  }

  function connecting(handle: Members, address: SocketAddress): void {
    if (!isOwn(address)) connections.set(handle as Handle, { address });
  }

  requests.watchHttp2(({ hostname, port }) =>
    isOwn({ host: hostname.replace('localhost', '::1').replace(/[[\]]/g, ''), port: Number(port) }),
  );

  whenBound('tcp_wrap', (members) => {
    const tcp = prototypeOf(members, 'TCP');
    hookWrites(tcp);
    for (const name of ['connect', 'connect6'])
      hook(tcp, name, { before: ([, host, port], self) => connecting(self, { host, port } as SocketAddress) });
    hook(tcp, 'listen', {
      after(failure, _, self) {
        const bound = { port: 0 };
        if (failure || (self as Handle).getsockname(bound)) return;
        servers.set(bound.port, self as Handle);
        channel.tell({ does: 'listen', port: bound.port });
      },
    });
  });
  whenBound('pipe_wrap', (members) => {
    const pipe = prototypeOf(members, 'Pipe');
    hookWrites(pipe);
    hook(pipe, 'connect', { before: ([, name], self) => connecting(self, { socket: socketPath(name) }) });
    hook(pipe, 'bind', { after: (failure, [name], self) => failure || servers.set(socketPath(name), self as Handle) });
    hook(pipe, 'listen', { after: () => channel.tell({ does: 'listen' }) });
  });
  whenBound('tls_wrap', (members) => hookWrites(prototypeOf(members, 'TLSWrap')));
}

function socketPath(name: unknown): string {
  return /^[\0\\]/.test(name as string) ? (name as string) : placeOf(name as string).path;
}

/** The list holds either bytes alone, or each chunk and then its encoding. */
function piecesOfVector([, list, onlyBytes]: unknown[]): Buffer[] {
  const chunks = list as unknown[];
  return chunks.flatMap((chunk, at) => (onlyBytes || at % 2 === 0 ? bytesOf(chunk, chunks[at + 1]) : []));
}

function bytesOf(chunk: unknown, encoding?: unknown): Buffer {
  if (typeof chunk === 'string') return Buffer.from(chunk, encoding as BufferEncoding);
  const { buffer, byteOffset, byteLength } = chunk as Uint8Array;
  return Buffer.from(buffer, byteOffset, byteLength);
}
