import type { LaunchOrigin, McpHop } from '../../../../shared/protocol/servers/mcp.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { within } from '../../../system/deadline.ts';
import type { Door } from '../../../system/doors/door.ts';
import { build } from '../../../system/version.ts';
import { configuredLaunches } from './configured.ts';
import { readThroughProxy, wasWrappedHere } from './directory.ts';
import { openLink } from './link.ts';
import { lineOf, parseLine } from './messages.ts';
import { type CallTool, Requests } from './requests.ts';

const PROTOCOL_VERSION = '2025-06-18';
/** Timeout for a silent server, since an undo has no deadline. */
const ANSWER_MILLISECONDS = 120_000;

/** Calls a reading tool of the server behind a door: the running one if there is one, or else one started for it. */
export async function readTool(door: Door, name: string, input: object = {}): Promise<string> {
  const read = await readThroughProxy({ env: door.env, signal: patience(door) }, hopOf(door), name, input);
  return read ?? withServer(door, (call) => call(name, input));
}

/** Reaches the server behind a door anew, as the backup recorded it, with credentials from the door's environment. */
export async function withServer<Result>(door: Door, work: (call: CallTool) => Promise<Result>): Promise<Result> {
  const hop = hopOf(door);
  if (!wasWrappedHere(door.env, hop)) {
    const server = 'url' in hop.server ? hop.server.url : `${commandLine(hop.server.argv)} in ${hop.server.cwd}`;
    throw new Error(`unregret starts only an MCP server that \`unregret mcp wrap\` has run here, and not ${server}`);
  }
  const requests = new Requests((line) => link.send(line));
  const hear = (line: string): void => {
    for (const message of [parseLine(line) ?? []].flat()) requests.settle(message);
  };
  const link = await openLink(hop, { env: door.env, hear, stderr: 'ignore' });
  const ended = link.ended.catch(() => {}).then(() => requests.end());
  try {
    const clientInfo = { name: 'unregret', version: build.version };
    const greeting = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo };
    await within(patience(door), requests.ask('initialize', greeting));
    link.send(lineOf({ method: 'notifications/initialized' }));
    return await work((name, input) => within(patience(door), requests.callTool(name, input)));
  } finally {
    link.close();
    await within(patience(door), ended).catch(() => {});
  }
}

/**
 * A connection for many calls to the server behind a door. Starts the server at most once, with the variables of its
 * settings.
 */
export class ToolLine {
  #started: Promise<CallTool> | undefined;
  #end = async (): Promise<void> => {};

  constructor(
    private readonly door: Door,
    private readonly origin: LaunchOrigin,
  ) {}

  /** Uses the running server if there is one, which accepts only calls known to be read-only. */
  async read(name: string, input: object): Promise<string> {
    const { door } = this;
    const read = await readThroughProxy({ env: door.env, signal: patience(door) }, hopOf(door), name, input);
    return read ?? this.call(name, input);
  }

  async call(name: string, input: object): Promise<string> {
    this.#started ??= this.#start();
    return (await this.#started)(name, input);
  }

  close(): Promise<void> {
    return this.#end();
  }

  async #start(): Promise<CallTool> {
    const [launch] = await configuredLaunches(this.origin, this.door.env);
    const door = { ...this.door, env: { ...this.door.env, ...launch?.env } };
    return new Promise((started, failed) => {
      const serving = withServer(door, (call) => {
        started(call);
        return new Promise<void>((release) => {
          this.#end = () => {
            release();
            return serving;
          };
        });
      }).catch(failed);
    });
  }
}

function hopOf({ hops: [hop, ...beyond] }: Door): McpHop {
  if (hop?.via === 'mcp' && beyond.length === 0) return hop;
  throw new Error('this state is reached only through an MCP server');
}

function patience({ signal }: Door): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MILLISECONDS)]);
}
