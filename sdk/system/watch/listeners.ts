import fs from 'node:fs';
import type { SocketAddress } from '../../../shared/protocol/planning/effect.ts';
import { physical } from '../disk/paths.ts';
import { quietly } from '../errors.ts';
import { type Process, processOf, procText } from '../processes.ts';

/** Finds the process behind a local address from Linux's /proc, and so without sending it anything. */

const TCP_LISTEN = '0A';
const UNIX_LISTEN = '00010000';

export interface Listener {
  /** Absent if the system does not tell, as of another user's process. */
  owner?: Process;
  /** The owner, or else all the processes of the socket's user. */
  candidates: Process[];
}

/** `undefined` if nothing listens there. */
export function listenerAt(address: SocketAddress): Listener | undefined {
  if (!fs.existsSync('/proc/net/tcp')) return { candidates: [] };
  const socket = 'socket' in address ? unixSocket(address.socket) : tcpSocket(address.port);
  if (!socket) return undefined;
  // The newest first: a test's own server is the common case.
  const pids = fs
    .readdirSync('/proc')
    .map(Number)
    .filter(Boolean)
    .sort((a, b) => b - a);
  const holds = (pid: number): boolean =>
    quietly(() => fs.readdirSync(`/proc/${pid}/fd`))?.some(
      (descriptor) => quietly(() => fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`)) === `socket:[${socket.inode}]`,
    ) === true;
  let owner = processOf(pids.find(holds) ?? 0);
  // A server's workers inherit its socket.
  while (owner && owner.parent !== 1 && holds(owner.parent)) owner = processOf(owner.parent);
  if (owner) return { owner, candidates: [owner] };
  const ofUser = pids.filter((pid) => quietly(() => fs.statSync(`/proc/${pid}`).uid) === socket.uid);
  return { candidates: ofUser.flatMap((pid) => processOf(pid) ?? []) };
}

function tcpSocket(port: number): { inode?: string; uid?: number } | undefined {
  const ending = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const row = [...rows('tcp'), ...rows('tcp6')].find(
    ([, local, , state]) => state === TCP_LISTEN && local?.endsWith(ending),
  );
  return row && { inode: row[9], uid: Number(row[7]) };
}

/** The table has a socket's path as its server spelled it, so a file that is not found there may still be served. */
function unixSocket(file: string): { inode?: string; uid?: number } | undefined {
  const isAbstract = /^[\0@]/.test(file);
  const stats = isAbstract ? undefined : quietly(() => fs.statSync(file));
  const wanted = isAbstract ? file.replaceAll('\0', '@') : quietly(() => physical(file));
  const row = rows('unix').find(([, , , flags, , , , ...words]) => {
    const name = words.join(' ');
    return flags === UNIX_LISTEN && (name.startsWith('/') ? quietly(() => physical(name)) : name) === wanted;
  });
  return row || stats?.isSocket() ? { inode: row?.[6], uid: stats?.uid } : undefined;
}

function rows(table: string): string[][] {
  return procText(`net/${table}`)
    .split('\n')
    .map((line) => line.trim().split(/ +/));
}
