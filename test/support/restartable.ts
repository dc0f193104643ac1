import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { type RunningService, serve } from '../../functions/node.ts';
import { Client } from '../../sdk/client/index.ts';
import { scratch } from './scratch.ts';

/** The service on a loopback port, in this process. It can go down and come back on the same stores and port. */
export async function restartableService(env: Record<string, string> = {}) {
  const folder = path.join(scratch().root, 'server');
  const start = (port: number) => serve({ folder, host: '127.0.0.1', port, env, log: () => {} });
  let running: RunningService | undefined = await start(0);
  const { url, adminToken } = running;
  const stop = async () => {
    await running?.close();
    running = undefined;
  };
  onTestFinished(stop);
  const admin = new Client({ url, token: adminToken });
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  return {
    admin,
    /** A member's settings. */
    settings: { url, token },
    stop,
    async resume() {
      running = await start(Number(new URL(url).port));
    },
    /** The stored packs, largest first. */
    packs: () =>
      fs
        .readdirSync(path.join(folder, 'blobs'), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => path.join(entry.parentPath, entry.name))
        .map((file) => ({ file, size: fs.statSync(file).size }))
        .sort((a, b) => b.size - a.size),
  };
}
