import fs from 'node:fs';
import path from 'node:path';
import { listFolder } from './own-files.ts';

/** The names that the client makes in its folder. `UNREGRET_HOME` may be a folder that holds other things too. */
const OWN_NAMES = [
  /^(accounts|allowed|cache|hooks|mcp|moved|program|receipts|reserve|service|shells|sign-ins|spool|watch)(\.partial)?$/,
  /^(config|latency|org-\w+|settings-[\w-]{16})\.json(\.broken|\.[\w-]+\.tmp)?$/,
  /^resident[-.].*\b(sock|pid|link|lock|log)$/,
];

/** Removes the client's settings, keys and backups for good. Returns what else is in its folder, and so stays. */
export function removeOwnFolder(folder: string): string[] {
  const names = listFolder(folder);
  // A folder that was named by mistake may have a `config.json` or a `cache` of its own.
  const isInUse = names.includes('receipts') || (names.includes('accounts') && names.includes('spool'));
  for (const name of names.filter((one) => isInUse && OWN_NAMES.some((pattern) => pattern.test(one))))
    fs.rmSync(path.join(folder, name), { recursive: true, force: true });
  const left = listFolder(folder).map((name) => path.join(folder, name));
  if (left.length === 0 && fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) fs.rmdirSync(folder);
  return left;
}
