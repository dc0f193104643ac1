import type { ServerRule } from './rule.ts';
import { dbhub } from './servers/dbhub.ts';
import { emailMcp } from './servers/email-mcp.ts';
import { emailsMcp } from './servers/emails-mcp.ts';
import { filesystem } from './servers/filesystem.ts';
import { gitea } from './servers/gitea.ts';
import { kubernetes } from './servers/kubernetes.ts';
import { memory } from './servers/memory.ts';
import { playwright } from './servers/playwright.ts';
import { postgresMcp } from './servers/postgres-mcp.ts';
import { unregret } from './servers/unregret.ts';

/** Every server that the rules know. */
export const SERVERS: readonly ServerRule[] = [
  // To add a server, write a file in servers/ and list it here.
  filesystem,
  gitea,
  kubernetes,
  memory,
  emailsMcp,
  emailMcp,
  dbhub,
  postgresMcp,
  playwright,
  unregret,
];

/** Finds a server's rule: by its self-reported name if known, else by its command, else by its configured name. */
export function serverRule(name: string, product?: string, argv: readonly string[] = []): ServerRule | undefined {
  if (product !== undefined) return SERVERS.find((rule) => rule.product === product);
  const started = SERVERS.find(({ programs }) => argv.some((word) => programs?.test(word)));
  return started ?? SERVERS.find(({ names }) => names.test(name));
}
