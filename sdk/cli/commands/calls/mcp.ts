import { once } from 'node:events';
import path from 'node:path';
import { isSecretName } from '../../../../shared/privacy/names.ts';
import type { McpHop } from '../../../../shared/protocol/servers/mcp.ts';
import { SERVERS } from '../../../../shared/tools/mcp/registry.ts';
import type { ServerOptions } from '../../../integrations/mcp/server.ts';
import { sessionOfParent } from '../../../integrations/mcp/session.ts';
import { command, EXIT, type Run, UsageError } from '../../command.ts';

const options = {
  name: { type: 'string' },
  url: { type: 'string' },
  header: { type: 'string', multiple: true },
  setting: { type: 'string', multiple: true },
  session: { type: 'string' },
} as const;

export default command({
  usage: `mcp [wrap [--name N] (-- SERVER… | --url URL)] [--session S]
    Speaks MCP on standard input and output. Alone, it lets an agent list, preview and undo its session's changes.
    With wrap, it stands in front of another server, and backs up before each of its tool calls.
    --name N       what the harness calls the server
    --url URL      a server that speaks streamable HTTP
    --header H     'Name: value', for --url; \${VAR} in it is read from the environment, and never stored
    --setting VAR  a variable that undo needs to start the same server; its value is stored
    --session S    the session of calls that no hook sees`,
  options,
  args: [0, Number.POSITIVE_INFINITY],
  async run(run) {
    const { args, flags, env, cwd, output } = run;
    const [verb, ...argv] = args;
    if (verb !== undefined && verb !== 'wrap') throw new UsageError(`There is no command "mcp ${verb}".`);
    if (!verb && (flags.name ?? flags.url ?? flags.header ?? flags.setting) !== undefined) {
      throw new UsageError('Only --session goes without `wrap`.');
    }
    const hop = verb && (flags.url === undefined ? programHop(run, argv) : urlHop(run, flags.url, argv));
    const common = { engine: await run.engine(), caller: { env, cwd }, session: flags.session ?? sessionOfParent(env) };
    if (!hop) return serve(common);

    const stopping = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
    return (await import('../../../integrations/mcp/proxy.ts')).proxy({
      ...common,
      hop,
      server: flags.name ?? nameOf(hop),
      input: process.stdin,
      output: process.stdout,
      signal: stopping.signal,
      warn: (message) => output.warn(message),
    });
  },
});

async function serve(common: ServerOptions): Promise<number> {
  const [{ createServer }, { StdioServerTransport }] = await Promise.all([
    import('../../../integrations/mcp/server.ts'),
    import('@modelcontextprotocol/sdk/server/stdio.js'),
  ]);
  const { server, idle } = createServer(common);
  await Promise.all([once(process.stdin, 'end'), server.connect(new StdioServerTransport())]);
  await idle();
  return EXIT.done;
}

function programHop({ flags, env, cwd }: Run<typeof options>, argv: string[]): McpHop {
  if (argv.length === 0) throw new UsageError("Give the server's command after --, or its --url.");
  if (flags.header) throw new UsageError('--header goes with --url.');
  const secret = flags.setting?.find(isSecretName);
  if (secret) throw new UsageError(`${secret} looks like a credential, so it is not stored. Set it when you undo.`);
  const names = [...SERVERS.flatMap(({ settings = [] }) => settings), ...(flags.setting ?? [])];
  const settings = Object.fromEntries(names.map((name) => [name, env[name] ?? null]));
  return { via: 'mcp', host: 'localhost', server: { argv, cwd, settings } };
}

function urlHop(
  { flags: { header: headers = [], setting } }: Run<typeof options>,
  url: string,
  argv: string[],
): McpHop {
  if (argv.length > 0 || setting) throw new UsageError('--url takes the place of a command and its settings.');
  if (!/^https?:/.test(url) || !URL.canParse(url)) throw new UsageError('--url takes an http or https URL.');
  if (headers.some((header) => !/^[\w-]+:/.test(header))) throw new UsageError("--header takes 'Name: value'.");
  return { via: 'mcp', host: new URL(url).hostname, server: { url, headers } };
}

/** `npx -y @scope/server-memory@1` is `server-memory`. */
function nameOf({ host, server }: McpHop): string {
  if ('url' in server) return host;
  const word = server.argv.find((one) => /mcp|server/.test(path.basename(one))) ?? (server.argv[0] as string);
  return path.basename(word).replace(/@.*/, '');
}
