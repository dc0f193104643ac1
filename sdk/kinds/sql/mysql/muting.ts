import { randomUUID } from 'node:crypto';
import { grouped } from '../../../../shared/lists.ts';
import type { Session, Trigger } from '../dialect.ts';
import { pathOf } from '../items.ts';
import { failureOf } from '../session.ts';
import {
  creation,
  definerIn,
  type Program,
  REHEARSAL,
  removal,
  type StoredTrigger,
  triggers,
  tryMaking,
} from './programs.ts';
import { name } from './spelling.ts';

/**
 * No session can turn a trigger off, and dropping one commits. So its body is put inside a condition that only this
 * session fails. Other sessions fire it as ever, also if the undo is killed before it takes the condition out again.
 */

const BODY = /\bFOR\s+EACH\s+ROW\b/i;

/** Returns the names of those that no longer fire in this session. */
export async function mute(session: Session, wanted: Trigger[]): Promise<string[]> {
  const token = randomUUID();
  await session.run(`SET @unregret_undo = '${token}';`);
  const condition = `NOT (@unregret_undo <=> '${token}')`;
  return rewrite(
    session,
    (trigger) => wanted.some((each) => each.name === trigger.name),
    ({ text }) => text.slice(0, startOfBody(text)) + onlyIf(condition, text),
  );
}

/** Also those that an earlier undo left muted. */
export async function unmute(session: Session): Promise<void> {
  await rewrite(
    session,
    ({ muted }) => muted,
    ({ text }) => text,
  );
}

function startOfBody(text: string): number {
  const { index = 0, 0: words = '' } = BODY.exec(text) ?? {};
  return index + words.length;
}

/** The body may end in a comment. */
function onlyIf(condition: string, text: string): string {
  return ` IF ${condition} THEN${text.slice(startOfBody(text))}\n; END IF`;
}

/** The triggers of one event are made again together, which keeps their order, or not at all. */
async function rewrite(
  session: Session,
  isWanted: (trigger: StoredTrigger) => boolean,
  textOf: (program: Program) => string,
): Promise<string[]> {
  const done: string[] = [];
  const all = await triggers(session);
  for (const group of grouped(all, ({ table, timing, events }) => `${timing} ${events} ${table}`).values()) {
    if (!group.some(isWanted)) continue;
    const table = name(pathOf(group[0]?.table ?? '')[0] ?? '');
    const swaps: string[] = [];
    for (const { name: own, program, timing, events } of group) {
      if (!program) break;
      const head = `CREATE ${definerIn(program.text)} TRIGGER ${REHEARSAL} ${timing} ${events} ON ${table} FOR EACH ROW`;
      const idle = creation({ ...program, text: head + onlyIf('FALSE', program.text) });
      if ((await tryMaking(session, 'trigger', idle)) !== undefined) break;
      swaps.push(`${removal('trigger', own)}\n${creation({ ...program, text: textOf(program) })}`);
    }
    if (swaps.length < group.length) continue;
    // Under the lock, if this user may take it, nobody writes between a DROP and its CREATE.
    await failureOf(() => session.run(`LOCK TABLES ${table} WRITE;`));
    // The client gets both at once, and outlives this process.
    await session.run(`${swaps.join('\n')}\nUNLOCK TABLES;`);
    done.push(...group.map((trigger) => trigger.name));
  }
  return done;
}
