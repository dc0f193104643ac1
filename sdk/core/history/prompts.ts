import path from 'node:path';
import { Redactor } from '../../../shared/privacy/redact.ts';
import { backupTime } from '../../../shared/protocol/ids.ts';
import { MAX_PAGE_ITEMS } from '../../../shared/protocol/paging.ts';
import { LONGEST_PROMPT } from '../../../shared/protocol/planning/plan.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import type { Account } from '../account/account.ts';
import { nextMoment } from '../capture/moment.ts';
import type { Context } from '../context.ts';
import { Session } from '../session.ts';
import { SealedNotes } from './sealed-notes.ts';

const DAY_MILLISECONDS = 86_400_000;
/** Text past the part that is kept is masked too, so that a secret is not cut in two and then missed. */
const MASKED_CHARACTERS = 4 * LONGEST_PROMPT;

/** A prompt starts a turn: the session's calls carry its id until the next one. */
export async function beginTurn(context: Context, sessionId: string, text: string): Promise<void> {
  const { account, env } = context;
  const [session, prompts] = [new Session(context, sessionId), new Prompts(account)];
  const { id } = nextMoment(account.folder);
  const unused = session.beginTurn(id);
  if (unused) prompts.remove(unused);
  const masked = new Redactor(env).mask(text.trim().slice(0, MASKED_CHARACTERS)).slice(0, LONGEST_PROMPT);
  await prompts.write(id, { text: masked });
}

/** The prompts of this installation's turns, by turn id. */
export class Prompts extends SealedNotes<{ text: string }> {
  constructor(private readonly owner: Account) {
    super(owner, 'prompt');
  }

  async textOf(turn: string): Promise<string | undefined> {
    return (await this.read(turn))?.text || undefined;
  }

  /** Removes the prompts whose backups are all gone. It lists the backups, so it runs daily, and after a purge. */
  async sweep(purges: number): Promise<void> {
    const { folder, vault, service } = this.owner;
    const mark = path.join(folder, 'prompts-swept.json');
    const last = readDisposable<{ at: number; purges: number }>(mark) ?? { at: 0, purges: 0 };
    const unclaimed = new Set(this.ids());
    if (unclaimed.size === 0 || (last.purges === purges && Date.now() - last.at < DAY_MILLISECONDS)) return;

    // A turn that is under way may still get its first backup.
    for (const turn of Session.turnsWithoutBackup(this.owner)) {
      if (Date.now() - backupTime(turn) < DAY_MILLISECONDS) unclaimed.delete(turn);
    }
    for (const { part, fields } of vault.spool.pending()) if (part === 'backup') unclaimed.delete(fields.turn ?? '');
    const query = { member: service.member, limit: MAX_PAGE_ITEMS };
    for await (const { turn = '' } of vault.writeOnly ? [] : service.client.backups.list(query)) unclaimed.delete(turn);
    for (const turn of unclaimed) this.remove(turn);
    writeWhole(mark, JSON.stringify({ at: Date.now(), purges }), { durable: false });
  }
}
