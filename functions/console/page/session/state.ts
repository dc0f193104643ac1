import type { Visit } from '../../../../shared/protocol/access/ticket.ts';
import { recall, Store } from '../store.ts';

export interface Session {
  visit?: Visit;
  /** Why a sign-in is needed. If there is a visit, the page stays as it is behind the sign-in prompt. */
  ended?: string;
}

export const session = new Store<Session>({ visit: recall('visit') });

/** For pages, which are shown only to someone who has signed in. */
export function viewer(): Visit {
  return session.value.visit as Visit;
}
