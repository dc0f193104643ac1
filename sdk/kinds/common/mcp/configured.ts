import path from 'node:path';
import * as z from 'zod';
import type { Launch, LaunchOrigin } from '../../../../shared/protocol/servers/mcp.ts';
import { workspaceRoot } from '../../../system/disk/workspace-root.ts';
import type { Env } from '../../../system/doors/door.ts';
import { inHome } from '../../../system/home.ts';
import { readJsonc } from '../../../system/settings/formats/jsonc.ts';
import { readToml } from '../../../system/settings/formats/toml.ts';

/** A file, and the keys that lead to its table of servers. */
type Place = readonly [file: string, ...keys: string[]];

interface Layout {
  /** The settings files, highest priority first. `folders` lead from the agent's up to the workspace's root. */
  places(env: Env, folders: string[]): Place[];
  /** A reference to a variable. Its groups are `name`, and `otherwise` where there can be a default. */
  reference?: RegExp;
  /** A server gets only the variables that its entry names. */
  bare?: true;
}

const LAYOUTS: Record<string, Layout> = {
  'claude-code': {
    places(env, folders) {
      const user = path.join(env.CLAUDE_CONFIG_DIR || inHome(env, ''), '.claude.json');
      return [
        ...folders.map((folder): Place => [user, 'projects', folder, 'mcpServers']),
        ...within(folders, '.mcp.json', 'mcpServers'),
        [user, 'mcpServers'],
      ];
    },
    reference: /\$\{(?<name>\w+)(?::-(?<otherwise>[^}]*))?\}/g,
  },
  codex: {
    places: (env, folders) => [
      ...within(folders, '.codex/config.toml', 'mcp_servers'),
      [path.join(env.CODEX_HOME || inHome(env, '.codex'), 'config.toml'), 'mcp_servers'],
    ],
    bare: true,
  },
  'gemini-cli': {
    places: (env, folders) =>
      within([...folders, env.GEMINI_CLI_HOME || inHome(env, '')], '.gemini/settings.json', 'mcpServers'),
    reference: /\$(?<name>\w+|\{\w+\})/g,
  },
  copilot: {
    places: (env, folders) => [
      ...within(folders, '.mcp.json', 'mcpServers'),
      [path.join(env.COPILOT_HOME || inHome(env, '.copilot'), 'mcp-config.json'), 'mcpServers'],
    ],
    reference: /\$(?<name>\w+|\{\w+\})/g,
  },
  opencode: {
    places: (env, folders) =>
      [...folders, path.join(env.XDG_CONFIG_HOME || inHome(env, '.config'), 'opencode')].flatMap((folder) =>
        ['opencode.jsonc', 'opencode.json'].map((name): Place => [path.join(folder, name), 'mcp']),
      ),
    reference: /\{env:(?<name>\w+)\}/g,
  },
};

const Variables = z.record(z.string(), z.coerce.string());
const Entry = z
  .object({
    command: z.union([z.string(), z.array(z.string())]),
    args: z.array(z.coerce.string()),
    cwd: z.string(),
    url: z.string(),
    httpUrl: z.string(),
    env: Variables,
    environment: Variables,
    env_vars: z.array(z.unknown()),
  })
  .partial();
type Entry = z.infer<typeof Entry>;

/**
 * How a harness starts a server, with its secrets and its whole environment: for drivers, and never for a fact. There
 * is one for each harness that has such a server, so at most one if the origin names its harness.
 *
 * @example
 * const [launch] = await configuredLaunches(target.origin, door.env);
 * const password = launch?.env.IMAP_PASSWORD ?? door.env.IMAP_PASSWORD;
 */
export async function configuredLaunches(origin: LaunchOrigin, env: Env): Promise<Launch[]> {
  const folders = [origin.folder];
  const root = workspaceRoot(origin.folder);
  for (let last = origin.folder; last !== root && last !== '/'; last = path.dirname(last)) {
    folders.push(path.dirname(last));
  }
  const launches: Launch[] = [];
  for (const [harness, layout] of Object.entries(LAYOUTS)) {
    if (!env.HOME || (origin.harness ?? harness) !== harness) continue;
    // An unreadable file may hold the winning entry, so don't fall back to a file of lower priority.
    const found = await entryOf(origin.server, layout.places(env, folders)).catch(() => undefined);
    if (found) launches.push(launchOf(found, layout, { ...origin, harness }, root, env));
  }
  return launches;
}

function within(folders: string[], name: string, key: string): Place[] {
  return folders.map((folder) => [path.join(folder, name), key]);
}

async function entryOf(server: string, places: Place[]): Promise<Entry | undefined> {
  // A hook sees a server's name only inside a tool's name, which allows few special characters.
  const plain = (name: string): string => name.replace(/\W/g, '_');
  const documents = new Map<string, unknown>();
  for (const [file, ...keys] of places) {
    if (!documents.has(file)) documents.set(file, await documentIn(file));
    const table = keys.reduce((value, key) => Object(value)[key], documents.get(file));
    const entries = Object.entries(Object(table));
    const [, entry] =
      entries.find(([name]) => name === server) ?? entries.find(([name]) => plain(name) === plain(server)) ?? [];
    if (entry) return Entry.parse(entry);
  }
  return undefined;
}

async function documentIn(file: string): Promise<unknown> {
  return file.endsWith('.toml') ? readToml(file) : (await readJsonc(file)).get([]);
}

function launchOf(entry: Entry, { reference, bare }: Layout, origin: LaunchOrigin, root: string, env: Env): Launch {
  const expand = (text: string): string =>
    reference === undefined
      ? text
      : text.replace(reference, (spelled, ...rest) => {
          const { name = '', otherwise } = rest.at(-1) as Record<string, string | undefined>;
          return env[name.replace(/[{}]/g, '')] || (otherwise ?? spelled);
        });
  const inherited = Object.entries(env).filter(([name, value]) => value && (!bare || entry.env_vars?.includes(name)));
  const own = Object.entries({ ...entry.environment, ...entry.env }).map(([name, value]) => [name, expand(value)]);
  const url = entry.url ?? entry.httpUrl;
  return {
    argv: [entry.command ?? [], entry.args ?? []].flat().map(expand),
    ...(url !== undefined && { url: expand(url) }),
    cwd: path.resolve(env.CLAUDE_PROJECT_DIR ?? root, expand(entry.cwd ?? '.')),
    env: Object.fromEntries([...inherited, ...own]),
    origin,
  };
}
