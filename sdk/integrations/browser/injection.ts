import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { textIn } from '../../kinds/common/config-files.ts';
import { readIni } from '../../kinds/common/ini.ts';
import type { Env } from '../../system/doors/door.ts';
import type { WatchOrders } from './init-page.ts';

/** The build puts this module beside the other chunks. */
const MODULE = fileURLToPath(new URL('init-page.cjs', import.meta.url));

/**
 * The command and environment with which Playwright's MCP server loads the watch. The server takes such modules from one
 * place only: its arguments, or else a variable, or else its configuration file.
 */
export function inject(argv: string[], env: Env, cwd: string, socket: string): { argv: string[]; env: Env } {
  const inArguments = argv.some((word) => /^--init-page(?:=|$)/.test(word));
  const orders: WatchOrders = { socket, modules: inArguments ? [] : ownModules(argv, env, cwd) };
  return {
    argv: inArguments ? [...argv, '--init-page', MODULE] : argv,
    env: { ...env, PLAYWRIGHT_MCP_INIT_PAGE: MODULE, UNREGRET_BROWSER: JSON.stringify(orders) },
  };
}

function ownModules(argv: string[], env: Env, cwd: string): string[] {
  const inVariable = env.PLAYWRIGHT_MCP_INIT_PAGE?.trim();
  if (inVariable) return [path.resolve(cwd, inVariable)];
  const named = argv.flatMap((word, at) =>
    argv[at - 1] === '--config' ? word : (/^--config=(.+)/s.exec(word)?.[1] ?? []),
  );
  const config = named.at(-1) ?? env.PLAYWRIGHT_MCP_CONFIG;
  if (!config) return [];
  const file = path.resolve(cwd, config);
  return modulesIn(textIn(file) ?? '').map((name) => path.resolve(path.dirname(file), name));
}

/** The file is JSON, or else INI. */
function modulesIn(config: string): string[] {
  try {
    return [JSON.parse(config).browser?.initPage ?? []].flat().map(String);
  } catch {
    const settings = [...readIni(config).values()].flat();
    const modules = settings.filter(([name]) => /^(?:browser\.)?initpage(?:\[\])?$/.test(name));
    return modules.flatMap(([, value]) => value.replace(/^["']|["']$/g, '') || []);
  }
}
