import type { Definition, Session, Trigger } from '../dialect.ts';
import { idOf, pathOf } from '../items.ts';
import { failureOf } from '../session.ts';
import { name, SQL_MODE } from './spelling.ts';

/** A view, a trigger or another stored program, as the server prints it. */
export interface Program {
  text: string;
  /** The `sql_mode` under which the program was created. */
  mode: string;
  /** The character set and the collation of the client that made it. */
  client: string[];
}

/** While an undo runs, a trigger's body is inside a condition that only the undo's session fails. */
const MUTED = / ?IF NOT \(@unregret_undo <=> '[\w-]+'\) THEN(.*)\n; END IF$/s;
const NAME = '`(?:[^`]|``)*`';
const DEFINER = new RegExp(`^CREATE (?:ALGORITHM=\\w+ )?(DEFINER=${NAME}(?:@${NAME})?)`, 'm');
export const REHEARSAL = 'unregret_rehearsal';

/** Empty if this user may not see the object, or it is locked or broken. */
export async function show(session: Session, type: string, own: string): Promise<string[]> {
  return (await session.unlessFailed(session.run(`SHOW CREATE ${type.toUpperCase()} ${name(own)};`, own)))?.[0] ?? [];
}

/** `undefined` if this user may not read the program. */
export async function programOf(session: Session, type: string, own: string): Promise<Program | undefined> {
  const [mode = '', ...rest] = await show(session, type, own);
  const [text, ...client] = rest.slice(type === 'event' ? 1 : 0);
  return text?.startsWith('CREATE') ? { text, mode, client } : undefined;
}

/** A view or a stored program keeps the character set of the client that made it, which decides how its texts compare. */
export function asItsClient(statement: string, [set = '', collation = '']: string[]): string {
  const readsTheSame = set.startsWith('utf8') || /^\p{ASCII}*$/u.test(statement);
  if (!readsTheSame || !/^\w+ \w+$/.test(`${set} ${collation}`)) return statement;
  return `SET character_set_client = '${set}', collation_connection = '${collation}';\n${statement}\nSET NAMES utf8mb4;`;
}

/** A stored program is made under the mode that it had. Its body has semicolons, so another delimiter ends it. */
export function creation({ text, mode, client }: Program): string {
  let end = ';;';
  while (text.includes(end)) end += '$';
  const making = asItsClient(`DELIMITER ${end}\n${text}\n${end}\nDELIMITER ;`, client);
  return `SET sql_mode = '${mode}';\n${making}\nSET sql_mode = '${SQL_MODE}';`;
}

export function removal(type: string, own: string): string {
  return `DROP ${type.toUpperCase()} IF EXISTS ${name(own)};`;
}

export interface StoredTrigger extends Trigger {
  /** `BEFORE` or `AFTER`. */
  timing: string;
  /** The trigger's original definition, even while it is muted. */
  program?: Program;
  muted: boolean;
}

/** In the order in which they fire. */
export async function triggers(session: Session): Promise<StoredTrigger[]> {
  const rows = await session.select(
    [
      'trigger_name',
      'event_object_table',
      'LOWER(event_manipulation)',
      'action_timing',
      "COALESCE(action_statement, '')",
    ],
    `FROM information_schema.triggers WHERE trigger_schema = DATABASE() AND trigger_name <> '${REHEARSAL}' ORDER BY action_order`,
  );
  const found: StoredTrigger[] = [];
  for (const [own = '', table = '', event = '', timing = '', body] of rows) {
    const stored = body ? await programOf(session, 'trigger', own) : undefined;
    const program = stored && { ...stored, text: stored.text.replace(MUTED, '$1') };
    const muted = program?.text !== stored?.text;
    found.push({ name: own, table: idOf([table]), events: [event], timing, body: body || undefined, program, muted });
  }
  return found;
}

export function definerIn(create: string): string {
  return DEFINER.exec(create)?.[1] ?? '';
}

/** A trial run: creates an object under a spare name and drops it again. Returns the error, if any. */
export function tryMaking(session: Session, type: string, create: string): Promise<string | undefined> {
  return failureOf(() => session.run([removal(type, REHEARSAL), create, removal(type, REHEARSAL)].join('\n')));
}

/**
 * A user may be able to drop what they cannot create: an object with another definer, and under binary logging any
 * trigger or function. The rules differ by server and version, so test with an empty object of the same kind and
 * definer.
 */
export async function rehearse(session: Session, { type, create, relation }: Definition): Promise<string | undefined> {
  const loggable = /^\s*(?:DETERMINISTIC|NO SQL|READS SQL DATA)$/m.test(create) ? 'DETERMINISTIC' : '';
  const empty: Record<string, string> = {
    view: 'AS SELECT 1',
    function: `() RETURNS INT ${loggable} RETURN 0`,
    procedure: '() DO 0',
    event: 'ON SCHEDULE EVERY 1 YEAR DISABLE DO DO 0',
    trigger: `BEFORE INSERT ON ${name(pathOf(relation ?? '')[0] ?? '')} FOR EACH ROW DO 0`,
  };
  return tryMaking(session, type, `CREATE ${definerIn(create)} ${type} ${REHEARSAL} ${empty[type]};`);
}
