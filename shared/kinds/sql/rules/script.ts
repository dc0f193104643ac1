import type { Connection } from '../../../protocol/servers/database.ts';
import type { Beyond } from '../../../protocol/servers/reference.ts';
import { type Arg, isLiteral, show, variableOf } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import { type Reading, readStatement, unfiltered, unreadable } from '../statement.ts';
import type { Effect } from '../target.ts';
import { statementsOf, type Token } from '../tokens.ts';

/** Limit on effects. Past it, a detailed plan would cost more than it saves. */
const MOST_EFFECTS = 2000;
const MOST_FILES = 64;

/** The part of an `Invocation` needed to report SQL, which a tool call can also supply. */
export type Reporter = Pick<Invocation, 'program' | 'afterChanges' | 'facts' | 'read' | 'opaque' | 'step' | 'gap'>;

/** All that one run of a client sends, by database. */
export class Script<Run extends Reporter = Invocation> {
  /** `undefined` is the database that the client connects to by itself. */
  readonly #effects = new Map<string | undefined, Effect[]>();
  #database: string | undefined;
  #files = 0;

  /** `own` is asked first about each statement, and returns whether it was a command of the client's. */
  constructor(
    readonly run: Run,
    private readonly engine: Connection['engine'],
    private readonly own: (tokens: readonly Token[], script: Script<Run>) => boolean,
  ) {}

  text(text: Arg | undefined): void {
    if (!isLiteral(text)) {
      this.add(unreadable(`the SQL in ${text === undefined ? 'a file' : show(text)}, whose text is not known`));
      return;
    }
    for (const tokens of statementsOf(text, this.engine)) {
      if (!this.own(tokens, this)) this.add(readStatement(tokens, this.engine));
    }
  }

  file(path: Arg): void {
    const text = this.#files++ < MOST_FILES ? this.run.read(path) : undefined;
    if (text !== null) this.text(text);
  }

  add({ effects, databases = [], drops, loses, within, use, doubt }: Reading): void {
    if (doubt) this.run.opaque(doubt);
    if (loses) this.run.gap('unsupported', `${this.run.program} destroys ${loses}, which no backup holds`, true);
    for (const effect of effects) {
      // To MySQL a qualifier is a database.
      const named = this.engine === 'mysql' && 'table' in effect && effect.table.length > 1;
      if (named && this.#database !== effect.table[0]) this.#push(effect.table[0], elsewhere(effect));
      else this.#push('table' in effect ? this.#database : (within ?? this.#database), effect);
    }
    for (const database of databases) this.#push(database, { does: 'anything', ...(drops && { drops }) });
    this.#database = use ?? this.#database;
  }

  get effects(): Effect[] {
    return [...this.#effects.values()].flat();
  }

  /** Whether any statement may write. If none does, the connection need not be looked up. */
  get writes(): boolean {
    return this.effects.some(({ does }) => does !== 'set');
  }

  /** `first` is what the client does before any of it. */
  report(connection: Connection | undefined, first: Effect[] = []): void {
    for (const [database, own] of this.#effects) {
      const effects = [...first, ...own];
      const known = connection && { ...connection, database: database ?? connection.database };
      // Two of the names may be one database, and then the order of their statements is lost.
      reportEffects(this.run, known, this.#effects.size > 1 ? unfiltered(effects) : effects);
    }
  }

  #push(database: string | undefined, effect: Effect): void {
    const effects = this.#effects.get(database) ?? [];
    this.#effects.set(database, effects);
    effects.push(effect);
  }
}

/** In a subquery, a bare name is a table of the session's database, and not of the one that the capture will use. */
function elsewhere(effect: Effect): Effect {
  return 'filter' in effect && /\bselect\b/i.test(effect.filter?.where ?? '')
    ? { ...effect, filter: undefined }
    : effect;
}

/** Names what a command does to one database. Without a connection, that is a gap. */
export function reportEffects(run: Reporter, connection: Connection | undefined, all: readonly Effect[]): void {
  const writing = all.filter(({ does }) => does !== 'set');
  if (writing.length === 0) return;
  const precaution = writing.every(({ does }) => does === 'call');
  if (!connection) {
    const destroys = writing.some(({ does }) => ['delete', 'update', 'truncate', 'alter', 'drop'].includes(does));
    run.gap('unresolved', `${run.program} changes a database that is known only when it runs`, destroys);
    return;
  }
  // Drop conditions after earlier changes: a capture would evaluate them before those commands have run.
  const effects = all.length > MOST_EFFECTS ? [{ does: 'anything' }] : run.afterChanges ? unfiltered(all) : all;
  const reason = `${run.program} ${precaution ? 'calls a function that may change' : 'changes'} a database`;
  run.step({ kind: 'sql', target: { connection: referring(run.facts, connection), effects }, reason, precaution });
}

/** Parts the words of a login into texts and variables beyond the door. `undefined` if one is neither. */
export function loginOf<Part extends keyof Beyond>(
  { door }: Invocation,
  words: Partial<Record<Part, Arg>>,
): { texts: Partial<Record<Part, string>>; beyond?: Beyond } | undefined {
  const given = Object.entries<Arg | undefined>(words).filter(([, word]) => word !== undefined);
  const texts = Object.fromEntries(given.filter(([, word]) => isLiteral(word))) as Partial<Record<Part, string>>;
  const far = given.filter(([, word]) => !isLiteral(word)).map(([part, word]) => [part, variableOf(word, door)]);
  if (far.some(([, variable]) => variable === undefined)) return undefined;
  return { texts, ...(far.length > 0 && { beyond: Object.fromEntries(far) }) };
}

/**
 * The settings that the call itself puts into the environment, by the names of `known`. `undefined` if one is not
 * known, or is removed, for a capture would still inherit it.
 */
export function assignedSettings(
  run: Invocation,
  known: Readonly<Record<string, string>>,
): Record<string, string> | undefined {
  const { assigned } = run;
  const given = Object.entries(known).filter(([, variable]) => assigned.has(variable));
  const settings = given.map(([name, variable]) => [name, assigned.get(variable)] as const);
  return settings.every(([, value]) => typeof value === 'string')
    ? (Object.fromEntries(settings) as Record<string, string>)
    : undefined;
}
