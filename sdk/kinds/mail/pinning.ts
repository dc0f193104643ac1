import type { ImapFlow, ListResponse } from 'imapflow';
import { isLate, type MailEffect, type Selection } from '../../../shared/kinds/mail/target.ts';
import type { Login } from './accounts/login.ts';
import { identify, search, validityOf, withSizesOf } from './messages.ts';
import type { FolderScope, MailScope } from './scope.ts';
import { examine, listFolders } from './session.ts';

interface Pinned extends Omit<FolderScope, 'ids'> {
  ids: Set<string>;
  /** Messages may be moved or copied here. */
  receives?: boolean;
}

/** Resolves a call's message numbers and folder names to identities that stay stable while the call runs. */
export class Pinning {
  readonly #pinned = new Map<string, Pinned>();
  /** By folder: what is named in it, and whether that may turn up elsewhere. */
  readonly #named = new Map<string, { messages: Selection; unseen: boolean; travels: boolean }[]>();

  private constructor(
    private readonly imap: ImapFlow,
    private readonly login: Login,
    private readonly listed: Map<string, ListResponse>,
  ) {}

  static async of(
    imap: ImapFlow,
    login: Login,
    effects: MailEffect[],
  ): Promise<Pick<MailScope, 'folders' | 'searchable'>> {
    const pinning = new Pinning(imap, login, await listFolders(imap));
    const shifting = effects.filter(({ does }) => does === 'remove' || does === 'move');
    const shifted = new Set(shifting.flatMap(({ folder }) => pinning.#paths(folder)));
    for (const effect of effects) {
      for (const path of pinning.#paths(effect.folder)) pinning.#note(effect, path, shifted.has(path));
    }
    return pinning.#finish();
  }

  /** Every folder that a name may stand for. */
  #paths(name: string | undefined): string[] {
    if (name === undefined) return [...this.listed.keys()];
    const special = [...this.listed.values()].find(({ specialUse }) => specialUse === name)?.path;
    const written = special ?? name.replace(/^\\(?=[A-Z][a-z]+$)/, '');
    return [...new Set([written, this.login.alias?.(name) ?? written].flatMap((one) => this.#spellings(one)))];
  }

  /** Some servers ignore letter case, and some clients put the namespace before a name. */
  #spellings(written: string): string[] {
    if (written.toUpperCase() === 'INBOX') return ['INBOX'];
    if (this.listed.has(written)) return [written];
    const prefix = this.imap.namespace?.prefix ?? '';
    const forms = [written, ...(written.startsWith(prefix) ? [] : [prefix + written])];
    const lower = forms.map((form) => form.toLowerCase());
    return [...forms, ...[...this.listed.keys()].filter((path) => lower.includes(path.toLowerCase()))];
  }

  #folder(path: string): Pinned {
    const pinned = this.#pinned.get(path) ?? { path, ids: new Set() };
    this.#pinned.set(path, pinned);
    return pinned;
  }

  #name(path: string, messages: Selection, { unseen = false, travels = false }): void {
    const whole = messages === 'all' && !unseen;
    this.#folder(path).all ||= whole;
    if (whole && !travels) return;
    const named = this.#named.get(path) ?? [];
    named.push({ messages, unseen, travels });
    this.#named.set(path, named);
  }

  #note(effect: MailEffect, path: string, shifted: boolean): void {
    const folder = this.#folder(path);
    if (effect.does === 'add') folder.since = { validity: '', uid: 1 };
    else if (effect.does === 'drop') folder.all = true;
    else if (effect.does === 'rename') this.#rename(path, this.#paths(effect.to));
    else if ('messages' in effect) {
      const { does, messages } = effect;
      const travels = does === 'copy' || does === 'move';
      this.#name(path, shifted && isLate(messages) ? 'all' : messages, { unseen: does === 'read', travels });
      for (const to of travels ? this.#paths(effect.to) : []) this.#folder(to).receives = true;
    }
  }

  #rename(from: string, destinations: string[]): void {
    for (const { path, delimiter } of this.listed.values()) {
      if (path !== from && !path.startsWith(from + delimiter)) continue;
      this.#name(path, 'all', { travels: true });
      for (const to of destinations) this.#folder(to + path.slice(from.length)).receives = true;
    }
    for (const to of destinations) this.#folder(to).receives = true;
  }

  async #finish(): Promise<Pick<MailScope, 'folders' | 'searchable'>> {
    const { imap } = this;
    const travelling = new Set<string>();
    let searchable: boolean | undefined;
    for (const [path, folder] of this.#pinned) {
      const named = this.#named.get(path) ?? [];
      if (!this.listed.has(path) || (named.length === 0 && !folder.since)) continue;
      const opened = await examine(imap, path);
      if (!opened) continue;
      const { uidNext, exists } = opened;
      folder.since &&= { validity: validityOf(imap), uid: uidNext };

      const travels = new Map<number, boolean>();
      for (const one of named) {
        const uids = await search(imap, { ...queryOf(one.messages, exists), ...(one.unseen && { seen: false }) });
        for (const uid of uids) travels.set(uid, one.travels || travels.get(uid) === true);
      }
      const messages = await identify(imap, [...travels.keys()]);
      for (const { id, meta } of messages) {
        folder.ids.add(id);
        if (travels.get(meta.uid)) travelling.add(id);
      }
      const [first] = messages;
      if (first)
        searchable ??= (await withSizesOf(imap, [first.id], true).catch((): number[] => [])).includes(first.meta.uid);
    }
    const folders = Array.from(this.#pinned.values(), ({ receives, ids, ...rest }) => ({
      ...rest,
      ids: [...new Set([...ids, ...(receives ? travelling : [])])],
    }));
    return { folders, searchable };
  }
}

function queryOf(messages: Selection, count: number): Parameters<typeof search>[1] {
  if (messages === 'all') return { all: true };
  if (messages === 'marked') return { deleted: true };
  if ('uids' in messages) return { uid: messages.uids };
  if ('newest' in messages) return { seq: `${Math.max(count - messages.newest + 1, 1)}:*` };
  // Some servers refuse a number past the last message.
  return { seq: messages.numbers.replace(/\d+/g, (number) => String(Math.min(Number(number), count))) };
}
