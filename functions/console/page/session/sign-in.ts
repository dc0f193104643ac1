import type { Ticket, Visit } from '../../../../shared/protocol/access/ticket.ts';
import { Failure, request } from '../api.ts';
import { remember } from '../store.ts';
import { session } from './state.ts';

type Message = { visit: Visit } | 'anyone?' | 'signed out';

const TICKET = /#ticket=([\w-]*)/;
const ANSWER_MILLISECONDS = 150;

/** Shares a sign-in between this origin's tabs, so that it is never stored anywhere that outlives them. */
const tabs = new BroadcastChannel('unregret');
const tell = (message: Message): void => tabs.postMessage(message);

tabs.onmessage = ({ data }: MessageEvent<Message>) => {
  const { visit, ended } = session.value;
  if (data === 'signed out') forget();
  else if (data !== 'anyone?') (!visit || ended) && enter(data.visit);
  else if (visit && !ended) tell({ visit });
};

/**
 * Signs in with the link that `unregret console` prints, or a token. Only the resulting short-lived visit is stored.
 */
export async function signIn(given: string): Promise<void> {
  const text = given.trim().replace(/^bearer\s+/i, '');
  let ticket = TICKET.exec(text)?.[1];
  if (ticket === undefined) {
    if (!/^[!-~]+$/.test(text)) throw new Failure('invalid-request', 'Paste a token, or a whole link, with no spaces.');
    ({ ticket } = await request<Ticket>('POST', 'tickets', { token: text }));
  }
  const visit = await request<Visit>('POST', 'visits', { token: null, body: { ticket } });
  enter(visit);
  tell({ visit });
}

export function signOut(): void {
  forget();
  tell('signed out');
}

/** At page load: redeems a ticket in the URL, or else asks the other tabs for their sign-in. */
export async function resume(): Promise<void> {
  addEventListener('hashchange', spendTicket);
  await spendTicket();
  if (session.value.visit) return;
  tell('anyone?');
  await new Promise((resolve) => setTimeout(resolve, ANSWER_MILLISECONDS));
}

async function spendTicket(): Promise<void> {
  const { hash } = location;
  if (!TICKET.test(hash)) return;
  history.replaceState(history.state, '', location.pathname);
  await signIn(hash).catch(({ message }: Error) => {
    if (!session.value.visit) session.set({ ended: message });
  });
}

function enter(visit: Visit): void {
  remember('visit', visit);
  session.set({ visit });
}

function forget(): void {
  for (const name of ['visit', 'policy']) remember(name, undefined);
  session.set({});
}
