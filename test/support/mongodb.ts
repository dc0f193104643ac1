import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { MongoClient } from 'mongodb';
import { needs } from './programs.ts';
import { Scratch } from './scratch.ts';
import { freePort } from './server-program.ts';

export const mongod = needs('mongod', 'bash scripts/services/mongodb.sh');

/** MongoDB on a free port of loopback. It asks for no login, and checks one that is given. */
export async function startMongo() {
  const place = new Scratch();
  const port = await freePort();
  const options = [
    '--dbpath',
    place.cwd,
    '--port',
    String(port),
    '--bind_ip',
    '127.0.0.1',
    '--nounixsocket',
    '--setParameter',
    'enableTestCommands=1',
  ];
  const child = spawn(mongod as string, options, { cwd: place.cwd, env: place.env, stdio: 'ignore' });
  const closed = once(child, 'close');
  const url = `mongodb://127.0.0.1:${port}`;
  const client = new MongoClient(url, { serverSelectionTimeoutMS: 100_000 });
  const stop = async () => {
    await client.close();
    child.kill('SIGKILL');
    await closed;
    place.remove();
  };
  await client.connect().catch((error) => stop().then(() => Promise.reject(error)));
  return { port, url, client, stop };
}

/** Puts MongoDB's programs on a scratch machine's PATH, with the shell's telemetry and update check off. */
export function withMongoTools(here: Scratch): void {
  here.env.PATH = `${path.dirname(mongod as string)}:${here.env.PATH}`;
  here.env.MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING = '1';
  fs.mkdirSync(`${here.home}/.mongodb/mongosh`, { recursive: true });
  const settings = { enableTelemetry: false, updateURL: '', snippetAutoload: false, snippetIndexSourceURLs: '' };
  fs.writeFileSync(`${here.home}/.mongodb/mongosh/config`, JSON.stringify(settings));
}
