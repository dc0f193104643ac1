import { isRelayedRead } from '../../kinds/sql/relayed.ts';
import { type Reporter, Script } from '../../kinds/sql/rules/script.ts';
import type { Connection, Relay } from '../../protocol/servers/database.ts';
import type { ToolUse } from './rule.ts';

/** Tool names that only a database server has. dbhub appends the name of a source. */
const SURE_TOOL =
  /^(?:(?:execute|exec|run)[-_]sql(?:_(?<source>\w+))?|(?:mysql|pg|postgres|sql)_query|apply_migration)$/;
/** Tool names that any server may have. */
const LIKELY_TOOL = /^(?:(?:read_|write_|run_|execute_)?query|execute|create_table|alter_table)$/;
const ARGUMENTS = ['sql', 'query', 'statement'];
const POSTGRES = /postgres|supabase|neon|dbhub|(?:^|[^a-z])pg(?:$|[^a-z])/i;
const DESTROYS = ['delete', 'update', 'truncate', 'alter', 'drop'];

/** Whether a tool is asked for a read that a capture may send through it. */
export function readsBySql(tool: string, input: Readonly<Record<string, unknown>>): boolean {
  const texts = ARGUMENTS.flatMap((name) => input[name] ?? []);
  return isSqlTool(tool) && texts.length === 1 && typeof texts[0] === 'string' && isRelayedRead(texts[0]);
}

/** The rule for a tool that carries SQL, whatever its server. Returns whether this is one. */
export function sqlTool(use: ToolUse): boolean {
  const { server, tool, input, databases, inquiry, findings } = use;
  const argument = ARGUMENTS.find((name) => typeof input[name] === 'string');
  const sure = SURE_TOOL.exec(tool);
  if (argument === undefined || !isSqlTool(tool) || (!sure && databases.length === 0)) return false;

  const source = databases.length > 1 ? databases.find(({ id }) => id === sure?.groups?.source) : databases[0];
  const { [argument]: text, ...others } = input;
  const relay = relayOf(use, argument, others, source?.connection);
  // Other arguments may select another database, and only the server itself is sure to interpret them the same way.
  const direct = source && !source.distant && (!relay || Object.keys(others).length === 0);
  const connection: Connection | undefined =
    direct || relay
      ? {
          ...(source?.connection ?? { engine: 'postgres', settings: { service: `mcp-${server}` } }),
          ...(relay && { relay }),
        }
      : undefined;

  const doubt = (why: string): void => findings.doubt(why, !inquiry.waiting);
  const reporter: Reporter = {
    program: tool,
    // A condition may hold a placeholder, whose value a capture does not bind.
    afterChanges: 'params' in others || 'parameters' in others,
    facts: [],
    read: () => undefined,
    opaque: doubt,
    step({ kind, target, reason, precaution }) {
      const door = direct || !relay ? {} : { door: [relay.hop] };
      findings.step({ kind, target, reason, tier: precaution ? 3 : 2, ...(precaution && { precaution }), ...door });
    },
    gap: (code, message, blocking) => findings.gap({ code, message, blocking }),
  };
  const script = new Script(reporter, source?.connection.engine ?? 'postgres', () => false);
  script.text(text as string);
  if (!script.writes) return true;

  if (connection) script.report(connection);
  else {
    const remedy = use.wrapped ? '' : `. Start the server with \`unregret mcp wrap --name ${server}\``;
    const message = `${tool} changes a database that only ${server} can reach${remedy}`;
    const blocking = script.effects.some(({ does }) => DESTROYS.includes(does));
    findings.gap({ code: 'unreachable', message, blocking });
  }
  if (direct && (source.guessed || Object.keys(others).length > 0)) {
    doubt(`${tool} of ${server} may use another database than the one that is saved`);
  }
  return true;
}

function isSqlTool(tool: string): boolean {
  return SURE_TOOL.test(tool) || LIKELY_TOOL.test(tool);
}

function relayOf(
  { server, tool, wrapped, launch }: ToolUse,
  argument: string,
  input: Record<string, unknown>,
  known: Connection | undefined,
): Relay | undefined {
  if (!wrapped || !launch || 'params' in input || 'parameters' in input) return undefined;
  const clues = [server, wrapped.product, launch.url, ...launch.argv].join(' ');
  if (known ? known.engine !== 'postgres' : !POSTGRES.test(clues)) return undefined;
  const way = { hop: wrapped.hop, origin: launch.origin, argument };
  // Supabase records each use of this tool as a migration, and its plain one takes the same project.
  if (tool !== 'apply_migration') return { ...way, tool, input };
  const { name: _, ...project } = input;
  return { ...way, tool: 'execute_sql', input: project };
}
