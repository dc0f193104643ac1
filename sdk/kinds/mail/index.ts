import { MailTarget } from '../../../shared/kinds/mail/target.ts';
import { grouped } from '../../../shared/lists.ts';
import { admitOwnHost } from '../common/hosts.ts';
import { mergeNames } from '../common/merge.ts';
import { type Change, type Driver, type SavedItem, sameItem } from '../driver.ts';
import { accountsOf, isChosen, loginOf } from './accounts/index.ts';
import { applyMail } from './apply.ts';
import { fileOf, type MailMeta, parseKey, placeOf } from './keys.ts';
import { Pinning } from './pinning.ts';
import { readMail } from './read.ts';
import { type FolderScope, type MailScope, unsavedExtras } from './scope.ts';
import { inSession, loginFor } from './session.ts';

/** Folders by path, and messages by folder and header. A message's content is its whole raw form. */
export const mail: Driver<unknown, MailScope, MailMeta> = {
  kind: 'mail',
  ordered: true,
  same: (a, b) => sameItem(withoutUid(a), withoutUid(b)),

  async resolve(given, door, limits) {
    const { account: named, effects } = MailTarget.parse(given);
    const [account = named, ...others] = await accountsOf(named, door);
    const login = await loginOf(account, door);
    const { server, files } = login;
    admitOwnHost(server.host, limits);
    // A file that the call chose may take its password from anywhere, so approval is checked for the password itself.
    if (isChosen(account)) limits.approval?.admit(server.host, (await login.secret()) ?? '');
    const scope: MailScope = { account, server, files, folders: [] };
    if (others.length > 0) scope.others = others.map((other) => ({ account: other, effects }));
    const pinning = inSession(login, door, async function* (imap) {
      const gaps = unsavedExtras(server.host, (capability) => imap.capabilities.has(capability), effects);
      yield { ...(await Pinning.of(imap, login, effects)), ...(gaps.length > 0 && { gaps }) };
    });
    for await (const pinned of pinning) Object.assign(scope, pinned);
    return scope;
  },

  handOver({ account, others = [], gaps = [] }) {
    const reason = `another account of ${account.client}`;
    return { steps: others.map((target) => ({ kind: 'mail', target, reason, precaution: true })), gaps };
  },

  async *read(scope, door) {
    yield* inSession(await loginFor(scope, door), door, (imap) => readMail(imap, scope));
  },

  async *apply(changes, door, { scope }) {
    const own: Change<MailMeta>[] = [];
    for await (const change of changes) {
      if (!mayHaveArrived(scope, change)) own.push(change);
      else yield { key: change.key, status: 'kept', detail: 'it may have been delivered during the call' };
    }
    yield* inSession(await loginFor(scope, door), door, (imap) => applyMail(imap, own));
  },

  /** Keeps later changes to flags. */
  merge(before, after, now) {
    if (!('flags' in before.meta && 'flags' in after.meta && 'flags' in now.meta)) return undefined;
    if (before.content?.digest !== now.content?.digest || before.meta.date !== now.meta.date) return undefined;
    const flags = mergeNames([before.meta.flags, after.meta.flags, now.meta.flags]);
    return { ...now, meta: { ...now.meta, flags } };
  },

  narrow(scope, keys) {
    const wanted = grouped(keys.map(parseKey), ({ path }) => path);
    const folders = scope.folders.flatMap((folder): FolderScope[] => {
      const { path, all, since } = folder;
      if (!wanted.has(path)) return [];
      const ids = [...new Set(wanted.get(path)?.flatMap(({ id }) => id ?? []))];
      // A message in scope only for being new must not be confused with an older identical one.
      return [all ? { path, ids } : { path, since, ids: ids.filter((id) => idsOf(folder).has(id)) }];
    });
    return { ...scope, folders };
  },

  covers(scope, key) {
    const { folder, named } = locate(scope, key);
    return key.startsWith(`${placeOf(scope.server)}/`) && folder !== undefined && (named || folder.all === true);
  },

  /** Mail that is delivered during a call is not its work. */
  mayCause: (scope, key, event) => event !== 'created' || locate(scope, key).named,

  describe(key) {
    const { path, name } = parseKey(key);
    return name === '' ? `mail folder ${path}` : `${path}: ${name}`;
  },

  exportName: fileOf,
};

/** Only the header tells a message that the call uploaded from one delivered to that folder at the same time. */
function mayHaveArrived(scope: MailScope, { key, from, to }: Change<MailMeta>): boolean {
  const { folder } = locate(scope, key);
  if (to || !from || !('delivered' in from.meta) || !folder?.since) return false;
  return !idsOf(folder).has(parseKey(key).id ?? '');
}

function withoutUid(item: SavedItem<MailMeta>): SavedItem<MailMeta> {
  return 'uid' in item.meta ? { ...item, meta: { ...item.meta, uid: 0 } } : item;
}

/** `named`: the key is a folder, or a message that the call names or may have added. */
function locate({ folders }: MailScope, key: string): { folder: FolderScope | undefined; named: boolean } {
  const { path, id } = parseKey(key);
  const folder = folders.find((one) => one.path === path);
  return { folder, named: id === undefined || (folder !== undefined && (!!folder.since || idsOf(folder).has(id))) };
}

const idSets = new WeakMap<FolderScope, Set<string>>();

function idsOf(folder: FolderScope): Set<string> {
  const ids = idSets.get(folder) ?? new Set(folder.ids);
  idSets.set(folder, ids);
  return ids;
}
