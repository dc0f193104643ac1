import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../doors/door.ts';
import type { HookReply } from '../harnesses/harness.ts';

/** One connection carries one request and its reply, each as JSON up to the end of its side. */

/** The shortest limit among the systems that unregret runs on, less the terminating zero. */
const LONGEST_SOCKET_PATH = 103;

export interface HookRequest {
  type: 'hook';
  harness: string;
  event: string;
  env: Env;
  cwd: string;
}

export type Request =
  HookRequest | { type: 'upload' | 'flush'; env: Env; cwd: string } | { type: 'ping' } | { type: 'stop' };

export interface Envelope {
  build: string;
  request: Request;
  /** It comes from shim.pl, which reads no JSON. */
  shim?: true;
}

export interface Reply {
  pid: number;
  /** It is of another build, did nothing, and is making way. */
  stale?: true;
  hook?: HookReply;
  flushed?: boolean;
}

/**
 * Where a folder's resident process listens. A hook in a container or a sandbox may share the folder and see other
 * files, so each such view of the machine gets a process of its own.
 */
export function socketPath(ownFolder: string): string {
  const name = `resident-${shortHash(viewOfMachine()).slice(0, 6)}.sock`;
  const inside = path.join(ownFolder, name);
  if (Buffer.byteLength(inside) <= LONGEST_SOCKET_PATH) return inside;

  const folder = `/tmp/unregret-${process.getuid?.()}`;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = fs.lstatSync(folder);
  if (stats.uid !== process.getuid?.() || stats.mode & 0o077) throw new Error(`${folder} is not private to this user`);
  return path.join(folder, `${shortHash(ownFolder)}-${name}`);
}

/** A link to the socket, by a name that shim.pl can work out. */
export function socketLink(ownFolder: string): string {
  return path.join(ownFolder, `resident-${viewOfMachine()}.link`);
}

/** A link whose text says which process listens on a socket: its id, and the namespace in which that id holds. */
export function processLink(socket: string): string {
  return socket.replace(/\.sock$/, '.pid');
}

export function processNamespace(): string {
  return fs.existsSync('/proc/self/ns/pid') ? fs.readlinkSync('/proc/self/ns/pid') : '';
}

/** For shim.pl: the status and the lengths of the two outputs on one line, and then the outputs. */
export function shimReply({ status, stdout, stderr }: HookReply): string {
  return `${status} ${Buffer.byteLength(stdout)} ${Buffer.byteLength(stderr)}\n${stdout}${stderr}`;
}

function viewOfMachine(): string {
  const namespaces = fs.existsSync('/proc/self/ns/mnt') ? ['mnt', 'net'] : [];
  const numbers = namespaces.map((kind) => fs.readlinkSync(`/proc/self/ns/${kind}`).replace(/\D/g, ''));
  return [...numbers, process.geteuid?.()].join('-');
}

/** FNV-1a, because loading `node:crypto` would slow every hook. */
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return [...hash.toString(36)].reverse().join('');
}
