import fs from 'node:fs';
import type net from 'node:net';
import path from 'node:path';
import { system } from './os/index.ts';

/** The shortest limit among the systems that unregret runs on, less the terminating zero. */
const LONGEST_SOCKET_PATH = 103;

/**
 * Where a folder's resident process listens. A hook in a container or a sandbox may share the folder and see other
 * files, so each such view of the machine gets a process of its own.
 */
export function socketPath(ownFolder: string): string {
  return shortSocketPath(ownFolder, `resident-${shortHash(viewOfMachine()).slice(0, 6)}.sock`);
}

/** A socket's place in a private folder, or in /tmp if that path would be too long for a socket. */
export function shortSocketPath(ownFolder: string, name: string): string {
  const inside = path.join(ownFolder, name);
  if (system.name === 'win32' || Buffer.byteLength(inside) <= LONGEST_SOCKET_PATH) return inside;

  const folder = `/tmp/unregret-${process.getuid?.()}`;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = fs.lstatSync(folder);
  if (stats.uid !== process.getuid?.() || stats.mode & 0o077) throw new Error(`${folder} is not private to this user`);
  return path.join(folder, `${shortHash(ownFolder)}-${name}`);
}

/** Sends the one message of a connection, which can then still be answered. */
export function sendRequest(socket: net.Socket, json: string): void {
  if (system.halfCloses) socket.end(json);
  else socket.write(`${json}\0`);
}

/** The message of `sendRequest`. It ends with its stream, or at a zero, which JSON never holds. */
export function requestOn(socket: net.Socket): Promise<string> {
  const pieces: Buffer[] = [];
  return new Promise((resolve, reject) => {
    const done = (): void => resolve(Buffer.concat(pieces).toString().replace(/\0$/, ''));
    socket.on('data', (piece: Buffer) => pieces.push(piece) && piece.at(-1) === 0 && done());
    socket.on('end', done).on('error', reject);
  });
}

/** A link to the socket, by a name that shim.pl can work out. */
export function socketLink(ownFolder: string): string {
  return path.join(ownFolder, `resident-${viewOfMachine()}.link`);
}

/** A link whose text says which process listens on a socket: its id, and the namespace in which that id holds. */
export function processLink(socket: string): string {
  return socket.replace(/\.sock$/, '.pid');
}

/** Writes such a link, or on Windows a file. Best effort: without it, as on a full disk, hooks are only slower. */
export function leaveNote(name: string, text: string): void {
  try {
    fs.rmSync(name, { force: true });
    if (system.name === 'win32') fs.writeFileSync(name, text);
    else fs.symlinkSync(text, name);
  } catch {}
}

export function noteAt(name: string): string {
  return system.name === 'win32' ? fs.readFileSync(name, 'utf8') : fs.readlinkSync(name);
}

export function processNamespace(): string {
  return fs.existsSync('/proc/self/ns/pid') ? fs.readlinkSync('/proc/self/ns/pid') : '';
}

function viewOfMachine(): string {
  const namespaces = fs.existsSync('/proc/self/ns/mnt') ? ['mnt', 'net'] : [];
  const numbers = namespaces.map((kind) => fs.readlinkSync(`/proc/self/ns/${kind}`).replace(/\D/g, ''));
  return [...numbers, system.user.uid].join('-');
}

/** FNV-1a, because loading `node:crypto` would slow every hook. */
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return [...hash.toString(36)].reverse().join('');
}
