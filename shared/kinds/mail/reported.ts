import type { Effect, ImapEffect } from '../../protocol/planning/effect.ts';
import { addressText, nothingPlanned, savedTargets, withReference } from '../common/reported.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import { folderName, imapEffects } from './rules/imap.ts';
import { destroysMail, mailStep } from './rules/steps.ts';
import { type MailAccount, type MailEffect, type MailTarget, SEQUENCE_SET } from './target.ts';

/** Saves what a watched program's IMAP command changes, but for the messages that the call has saved already. */
export function reportedMail(effect: Effect, call: WatchedCall): Planned | undefined {
  if (effect.does !== 'imap') return undefined;
  const { address, tls, insecure, cacert, user, password, bearer, command } = effect;
  const cause = `the IMAP command ${/^(?:UID )?\w*/i.exec(command)?.[0].toUpperCase()} to ${addressText(address)}`;
  const effects = effectsOf(effect);
  if (effects?.length === 0) return nothingPlanned();
  if (!effects) return { steps: [], gaps: [{ code: 'opaque', message: `no rule knows ${cause}`, blocking: false }] };
  if (password === undefined) {
    const message = `${cause} follows a login that a backup cannot repeat`;
    return { steps: [], gaps: [{ code: 'unsupported', message, blocking: destroysMail(effects) }] };
  }
  // This form of account, curl's, is the one that holds a server and a login itself.
  const server = { ...address, tls, insecure, cacert, user };
  const account: MailAccount = withReference(call, { client: 'curl' as const, server, password, bearer }, user);
  const saved = savedTargets<MailTarget>(call, 'mail')
    .filter((target) => JSON.stringify(target.account) === JSON.stringify(account))
    .flatMap((target) => target.effects);
  const left = effects.flatMap((one) => unsavedPart(one, saved) ?? []);
  return left.length === 0 ? nothingPlanned() : { steps: [{ ...mailStep(cause, account, left), tier: 2 }], gaps: [] };
}

/** Numbers shift with each expunge, so without the probe's UIDs any message of the folder may be meant. */
function effectsOf({ command, folder, uids }: ImapEffect): MailEffect[] | undefined {
  return imapEffects({ text: command, open: false, folder: folderName(folder), late: false })?.map((effect) => {
    if (!('messages' in effect)) return effect;
    if (uids !== undefined && SEQUENCE_SET.test(uids)) return { ...effect, messages: { uids } };
    return typeof effect.messages === 'object' && 'uids' in effect.messages ? effect : { ...effect, messages: 'all' };
  });
}

function unsavedPart(effect: MailEffect, saved: MailEffect[]): MailEffect | undefined {
  if (!('messages' in effect)) return effect;
  const earlier = saved.flatMap((one) => ('messages' in one && serves(one, effect) ? [one.messages] : []));
  if (earlier.includes('all')) return undefined;
  if (typeof effect.messages !== 'object' || !('uids' in effect.messages)) return effect;
  const held = new Set(earlier.flatMap((one) => (typeof one === 'object' && 'uids' in one ? one.uids.split(',') : [])));
  const uids = effect.messages.uids.split(',').filter((part) => !held.has(part));
  return uids.length === 0 ? undefined : { ...effect, messages: { uids: uids.join() } };
}

/** Whether saving messages for an earlier effect is enough for a later one on them. */
function serves(earlier: MailEffect, later: MailEffect): boolean {
  if (earlier.folder !== later.folder) return false;
  if ('to' in later) return 'to' in earlier && earlier.to === later.to && earlier.does === later.does;
  return later.does === 'read' || destroysMail([earlier]);
}
