import { READ_ONLY, WHICH_ENGINE } from '../../../../shared/kinds/sql/relayed.ts';
import type { Relay } from '../../../../shared/protocol/servers/database.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { GapError } from '../../../system/gap-error.ts';
import { ToolLine } from '../../common/mcp/door.ts';
import type { Dialect, Mode } from '../dialect.ts';
import { BaseSession, failureOf, LockError, SqlError } from '../session.ts';
import { postgres } from './index.ts';
import { string } from './spelling.ts';

/** An answer is one message, which the server and the proxy each hold whole. */
const MOST_ROWS = 100_000;
const MOST_CHARACTERS = 32 << 20;
const QUERY = '\0';
const ANSWER = /unregret:(\d+):([\da-f]{32}):([\da-f]*):end/;
const OVERTAKEN = 'other work changed the same rows during the undo';

/**
 * Each query returns a single compact value: a count, a digest, and its rows in hex. So a row limit can't truncate it,
 * a server's formatting can't change it, and truncation by length is detectable.
 */
const dialect: Dialect = {
  ...postgres,
  lockWait: undefined,
  recover: undefined,
  select(cells, rest) {
    // dbhub lowers the first LIMIT that it finds to its own.
    const bounded = rest.replace(/ LIMIT (\d+)$/, ' FETCH FIRST $1 ROWS ONLY');
    const rows = `SELECT ARRAY[${cells.map((cell) => `(${cell})::text COLLATE "C"`).join(', ')}] AS c ${bounded}`;
    const hex = "encode(convert_to(coalesce(json_agg(c), '[]')::text, 'UTF8'), 'hex')";
    const fitting = `CASE WHEN sum(octet_length(c::text)) > ${MOST_CHARACTERS} OR count(*) > ${MOST_ROWS} THEN '' ELSE ${hex} END`;
    const digest = "md5(coalesce(string_agg(md5(c::text), '' ORDER BY md5(c::text)), ''))";
    const some = `SELECT c FROM (${rows}) AS every FETCH FIRST ${MOST_ROWS + 1} ROWS ONLY`;
    const query = `SELECT concat_ws(':', 'unregret', count(*), ${digest}, ${fitting}, 'end') FROM (${some}) AS taken`;
    return QUERY + JSON.stringify(query);
  },
};

/**
 * A session with PostgreSQL through an MCP server's SQL tool, where each call is a transaction of its own.
 *
 * Reads are sent one by one. Writes are rehearsed: each call repeats all that came before it, and takes it back at its
 * end. COMMIT repeats them once more, for good, and fails if any row that was read on the way is not as it was then.
 */
export class RelayedSession extends BaseSession<Dialect> {
  readonly #line: ToolLine;
  /** To read: settings. To write: the statements of a PL/pgSQL block. */
  #steps: string[] = [];
  /** Sequence changes can't be rolled back, so they are made only at the end. */
  readonly #last: string[] = [];

  constructor(
    private readonly relay: Relay,
    door: Door,
    private readonly mode: Mode,
  ) {
    super(dialect);
    this.#line = new ToolLine({ ...door, hops: [relay.hop] }, relay.origin);
  }

  async *stream(sql: string): AsyncIterable<string[]> {
    if (sql.startsWith(QUERY)) {
      for (const line of sql.split('\n')) yield* await this.#select(JSON.parse(line.slice(1)));
    } else if (sql === 'COMMIT;') {
      await this.#block([...this.#steps.splice(0), ...this.#last.splice(0)], true);
    } else if (sql !== '') await this.#execute(sql.replace(/^BEGIN ISOLATION .*\n/, ''));
  }

  override async attempt(work: () => Promise<unknown>): Promise<string | undefined> {
    const before = [...this.#steps];
    const failure = await failureOf(work);
    if (failure !== undefined) this.#steps = before;
    return failure;
  }

  /** Throws unless the server's database is PostgreSQL. */
  async checkEngine(): Promise<void> {
    const text = await this.#answer(WHICH_ENGINE);
    if (text.includes('PostgreSQL')) return;
    const limit = "only PostgreSQL can be saved through a server's own tool";
    const answer = text.replace(/\s+/g, ' ').slice(0, 160);
    throw new GapError('unsupported', `${limit}, and ${this.relay.origin.server} gave as its version: ${answer}`);
  }

  close(): Promise<void> {
    return this.#line.close();
  }

  async #execute(sql: string): Promise<void> {
    const step = `EXECUTE ${string(sql)};`;
    if (this.mode !== 'write') this.#steps.push(sql);
    else if (sql.startsWith("DO E'BEGIN PERFORM setval(")) {
      this.#last.push(`BEGIN ${step} EXCEPTION WHEN insufficient_privilege THEN END;`);
    } else {
      await this.#block([...this.#steps, step]);
      this.#steps.push(step);
    }
  }

  async #select(query: string): Promise<string[][]> {
    const step = `EXECUTE ${string(query)} INTO answer;`;
    const [count, digest, hex = ''] =
      this.mode === 'write'
        ? await this.#block([...this.#steps, step])
        : await this.#send([READ_ONLY, ...this.#steps, query].join('\n'));
    if (hex === '') {
      const limit = `${MOST_ROWS} rows or ${MOST_CHARACTERS >> 20} MiB`;
      throw new GapError('too-large', `more than ${limit} of a table cannot be read through an MCP server`);
    }
    const rows: string[][] = JSON.parse(Buffer.from(hex, 'hex').toString());
    if (rows.length !== Number(count)) throw new Error(`${this.relay.tool} gave ${rows.length} of ${count} rows`);
    // Sizes in the catalog and positions of sequences move by themselves.
    if (this.mode === 'write' && !/to_json\(found\)|\(last_value\)/.test(query)) {
      this.#steps.push(`${step} IF split_part(answer, ':', 3) <> '${digest}' THEN RAISE '${OVERTAKEN}'; END IF;`);
    }
    return rows;
  }

  /** A variable outlives the rollback of the block that set it, and so carries a rehearsal's answer out. */
  #block(steps: string[], forGood = false): Promise<string[]> {
    const body = `DECLARE answer text := concat_ws(':', 'unregret', 0, md5(''), '', 'end'); BEGIN
      BEGIN ${steps.join('\n')} ${forGood ? '' : "RAISE SQLSTATE 'UR001';"} EXCEPTION WHEN SQLSTATE 'UR001' THEN END;
      PERFORM set_config('unregret.answer', answer, true); END`;
    if (body.length > MOST_CHARACTERS)
      throw new Error('this undo is too large for an MCP server: use `unregret export`');
    return this.#send(`DO ${string(body)}; SELECT current_setting('unregret.answer')`);
  }

  #answer(sql: string): Promise<string> {
    const { tool, argument, input } = this.relay;
    const given = { ...input, [argument]: sql };
    const calling = this.mode === 'write' ? this.#line.call(tool, given) : this.#line.read(tool, given);
    return calling.catch((error) => {
      if (messageOf(error).startsWith(`${tool} failed: `)) return messageOf(error);
      throw error;
    });
  }

  async #send(sql: string): Promise<string[]> {
    const { tool } = this.relay;
    const text = await this.#answer(sql);
    const answer = ANSWER.exec(text)?.slice(1);
    if (answer) return answer;
    if (/unregret:\d+:/.test(text)) throw new GapError('too-large', `${tool} cut its answer short`);
    // Keep only the first line: later ones repeat the statement, with its values.
    const message = (/"error": *"((?:[^"\\]|\\.)*)"/.exec(text)?.[1] ?? text).split('\n', 1)[0]?.slice(0, 300) ?? '';
    if (message.includes('lock timeout')) throw new LockError(message);
    throw message.includes(OVERTAKEN) || /timeout|deadlock/.test(message) ? new Error(message) : new SqlError(message);
  }
}
