import { once } from 'node:events';
import net from 'node:net';
import { linesOf } from '../../kinds/common/mcp/messages.ts';
import type { Held, Keep } from './hold.ts';

/**
 * A `Keep` in another process. One connection carries one request, as lines of JSON: the request, the verdict on it and,
 * if it was sent, its status. A connection with no line only says that a watch has begun.
 */

interface Verdict {
  stopped?: string;
}

export function keepThrough(socket: string): Keep {
  return async (held, send) => {
    const connection = net.connect(socket);
    try {
      const next = reader(connection);
      connection.write(`${JSON.stringify(held)}\n`);
      const verdict = await next<Verdict>();
      if (verdict === undefined) throw new Error('the proxy gave no answer');
      if (verdict.stopped === undefined) connection.write(`${JSON.stringify({ status: await send() })}\n`);
      return verdict.stopped;
    } finally {
      connection.end();
    }
  };
}

export async function greet(socket: string): Promise<void> {
  await once(net.connect(socket).end().resume(), 'close');
}

export async function answer(connection: net.Socket, keep: Keep): Promise<void> {
  const say = (verdict: Verdict): void => void connection.write(`${JSON.stringify(verdict)}\n`);
  try {
    const next = reader(connection);
    const held = await next<Held>();
    if (held === undefined) return;
    const stopped = await keep(held, async () => {
      say({});
      return (await next<{ status?: number }>().catch(() => undefined))?.status;
    });
    if (stopped !== undefined) say({ stopped });
  } finally {
    connection.end();
  }
}

function reader(connection: net.Socket): <Value>() => Promise<Value | undefined> {
  // Ignore the event: the next read reports the error.
  connection.on('error', () => {});
  const lines = linesOf(connection)[Symbol.asyncIterator]();
  return async () => {
    const { done, value } = await lines.next();
    return done ? undefined : JSON.parse(value);
  };
}
