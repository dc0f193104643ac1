import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import type { ServerDatabase } from '../../../../shared/protocol/servers/database.ts';
import { type KnownServer, type Launch, McpHop } from '../../../../shared/protocol/servers/mcp.ts';
import { serverRule } from '../../../../shared/tools/mcp/registry.ts';
import { readsBySql } from '../../../../shared/tools/mcp/sql-tools.ts';
import type { Env } from '../../../system/doors/door.ts';
import { ifCode, messageOf, quietly } from '../../../system/errors.ts';
import { ownFolder } from '../../../system/home.ts';
import { system } from '../../../system/os/index.ts';
import { listFolder, makePrivateFolder, readDisposable, writeWhole } from '../../../system/own-files.ts';
import { hashOf } from '../../../system/primitives.ts';
import { requestOn, sendRequest, socketPath } from '../../../system/sockets.ts';
import { pairingsOf } from './pairings.ts';
import type { Requests } from './requests.ts';

/**
 * The directory of proxies that run on this machine. Each exposes its server's read-only tools over a socket, so that a
 * capture in any process sees what the call will see. A SQL tool is exposed only for queries that cannot write. Other
 * tools are not exposed, since that would bypass the harness's prompts.
 */

/** A pseudo tool name that requests the pairings. No real tool can have it. */
const PAIRINGS = '';

export interface Listing {
  name: string;
  workspace: string;
  hop: McpHop;
  product?: string;
  /** The server's launch, without its secrets. */
  launch?: Launch;
  watched?: boolean;
  databases?: ServerDatabase[];
}

interface Listed extends Listing {
  pid: number;
  socket: string;
}

export interface Published {
  /** Records the product name that the server reported. */
  identify(product: string): void;
  withdraw(): void;
}

export async function publish(env: Env, listing: Listing, own: Requests): Promise<Published> {
  for (const killed of listFolder(runningFolder(env)).filter((pid) => !isAlive(Number(pid)))) {
    fs.rmSync(path.join(runningFolder(env), killed), { recursive: true, force: true });
  }
  const folder = ownListingFolder(env);
  for (const made of [folder, path.dirname(markOf(env, listing.hop))]) makePrivateFolder(made);
  writeWhole(markOf(env, listing.hop), '');
  const listed: Listed = { ...listing, pid: process.pid, socket: socketPath(folder) };
  const write = (): void => writeWhole(path.join(folder, 'proxy.json'), JSON.stringify(listed), { durable: false });

  const pairings = pairingsOf(own);
  async function lend(connection: net.Socket): Promise<string> {
    const request = JSON.parse(await requestOn(connection));
    const { name, input } = request as { name: string; input: object };
    if (name === PAIRINGS) return JSON.stringify(await pairings());
    if (readsBySql(name, { ...input })) return own.callTool(name, input);
    const reads = serverRule(listed.name, listed.product)?.reads ?? (await pairings()).map(({ read }) => read.tool);
    if (reads.includes(name)) return own.callTool(name, input);
    throw new Error(`${name} is not a reading tool`);
  }
  const server = net.createServer({ allowHalfOpen: true }, (connection) => {
    connection.on('error', () => {});
    lend(connection).then(
      (text) => connection.end(JSON.stringify({ text })),
      (error) => connection.end(JSON.stringify({ error: messageOf(error) })),
    );
  });
  await system.listen(server, listed.socket);
  write();
  return {
    identify(product) {
      listed.product = product;
      if (fs.existsSync(folder)) write();
    },
    withdraw() {
      server.close();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** The server that this workspace knows by this name. `null` if there is not exactly one. */
export async function findWrapped(
  env: Env,
  name: string,
  workspace: string,
  signal: AbortSignal,
): Promise<(KnownServer & Pick<Listing, 'databases'>) | null> {
  const named = running(env).filter((listed) => listed.name === name && listed.workspace === workspace);
  const [found] = named;
  if (!found || (found.pid !== process.pid && named.some(({ hop }) => idOf(hop) !== idOf(found.hop)))) return null;
  const { hop, product, launch, databases, watched } = found;
  const rule = serverRule(name, product);
  const ask = (tool: string): Promise<string | undefined> => borrow(found, tool, {}, signal).catch(() => undefined);
  const listing = rule?.listsFolders && (await ask(rule.listsFolders));
  const folders = listing
    ?.split('\n')
    .map(system.fromNative)
    .filter((line) => line.startsWith('/'));
  const guessed = rule || product === undefined ? undefined : await ask(PAIRINGS);
  return { hop, product, launch, databases, watched, folders, pairings: guessed && JSON.parse(guessed) };
}

/** Calls a reading tool through a running proxy of this server. `undefined` if there is none. */
export async function readThroughProxy(
  { env, signal }: { env: Env; signal: AbortSignal },
  hop: McpHop,
  name: string,
  input: object,
): Promise<string | undefined> {
  for (const listed of running(env).filter((one) => idOf(one.hop) === idOf(hop))) {
    // A proxy that was killed leaves its listing, and its process id may be another's by now.
    const text = await borrow(listed, name, input, signal).catch(ifCode('ECONNREFUSED', 'ENOENT'));
    if (text !== undefined) return text;
  }
  return undefined;
}

/** A backup can come from any machine, so it may only name a server that this user has wrapped here. */
export function wasWrappedHere(env: Env, hop: McpHop): boolean {
  return fs.existsSync(markOf(env, hop));
}

async function borrow({ socket }: Listed, name: string, input: object, signal: AbortSignal): Promise<string> {
  const connection = net.connect({ path: system.addressOf(socket), signal });
  sendRequest(connection, JSON.stringify({ name, input }));
  const { text, error } = (await json(connection)) as { text?: string; error?: string };
  if (text === undefined) throw new Error(error);
  return text;
}

/** The running proxies, with this process's own first. */
function running(env: Env): Listed[] {
  return listFolder(runningFolder(env))
    .flatMap((name) => readDisposable<Listed>(path.join(runningFolder(env), name, 'proxy.json')) ?? [])
    .filter(({ pid }) => isAlive(pid))
    .sort((a, b) => Number(b.pid === process.pid) - Number(a.pid === process.pid));
}

function isAlive(pid: number): boolean {
  return quietly(() => process.kill(pid, 0)) ?? false;
}

/** This process's listing folder, removed when the listing is withdrawn or after the process has died. */
export function ownListingFolder(env: Env): string {
  return path.join(runningFolder(env), String(process.pid));
}

function runningFolder(env: Env): string {
  return path.join(ownFolder(env), 'mcp/running');
}

function markOf(env: Env, hop: McpHop): string {
  return path.join(ownFolder(env), 'mcp/wrapped', idOf(hop));
}

/** Parsing puts the fields in one order. */
function idOf(hop: McpHop): string {
  return hashOf(JSON.stringify(McpHop.parse(hop)));
}
