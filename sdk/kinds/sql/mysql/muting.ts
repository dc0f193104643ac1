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
 * A session cannot disable a trigger, and dropping one commits. So the body is wrapped in a condition that is false
 * only in this session. Other sessions still fire it, even if the undo is killed before it removes the condition.
 */

const BODY = /\bFOR\s+EACH\s+ROW\b/i;

/** Returns the names of the triggers that no longer fire in this session. */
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

/** Unmutes all triggers, including those that an earlier undo left muted. */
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

/** Recreates all triggers of one event together, which preserves their order, or none of them. */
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
    // Lock the table, if this user may, so that no write happens between a DROP and its CREATE.
    await failureOf(() => session.run(`LOCK TABLES ${table} WRITE;`));
    // Send DROP and CREATE together: the client finishes both even if this process is killed.
    await session.run(`${swaps.join('\n')}\nUNLOCK TABLES;`);
    done.push(...group.map((trigger) => trigger.name));
  }
  return done;
}
