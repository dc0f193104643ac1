import type { AuditEvent } from '../../shared/protocol/access/audit.ts';
import type { Login, NewLogin, Provider } from '../../shared/protocol/access/login.ts';
import type { ClientReport, MemberClient } from '../../shared/protocol/access/member.ts';
import type { Ticket, Visit } from '../../shared/protocol/access/ticket.ts';
import type { IssuedToken, NewToken, Token } from '../../shared/protocol/access/token.ts';
import type { Trust } from '../../shared/protocol/access/trust.ts';
import { type Api, segment } from './api.ts';
import type { RequestOptions } from './transport.ts';

export interface AuditFilter {
  /** An action such as `token.revoke`, or a family such as `token`. */
  action?: string;
  /** What this member did, and what was done to them. */
  member?: string;
  /** The id of a token, backup, vault, pack, hold, rule or key. */
  about?: string;
  since?: string;
  until?: string;
  /** The most events in one page, up to 500. */
  limit?: number;
}

/** `force` goes ahead even if no admin is left. */
type Forcible = RequestOptions & { force?: boolean };

/** The methods for access control and the audit log. */
export const access = (api: Api) => ({
  tokens: {
    create: (token: NewToken, options?: RequestOptions): Promise<IssuedToken> =>
      api.call({ method: 'POST', path: '/tokens', body: token, once: true }, options),
    /** Without `all`, only those that can still be used. */
    list: (query?: { member?: string; all?: boolean }, options?: RequestOptions): AsyncGenerator<Token, void> =>
      api.items('/tokens', { ...query, limit: 500 }, options),
    revoke: (id: string, options?: Forcible): Promise<Token> =>
      api.call({ method: 'DELETE', path: `/tokens/${segment(id)}`, query: { force: options?.force } }, options),
  },
  /** The login methods need no token: make the client with `token: null`. */
  login: {
    provider: (org?: string, options?: RequestOptions): Promise<Provider> =>
      api.call({ method: 'GET', path: '/login', query: { org } }, options),
    exchange: (login: NewLogin, options?: RequestOptions): Promise<Login> =>
      api.call({ method: 'POST', path: '/login', body: login }, options),
  },
  /** For signing a browser in. `redeem` needs no token. */
  tickets: {
    create: (options?: RequestOptions): Promise<Ticket> => api.call({ method: 'POST', path: '/tickets' }, options),
    redeem: (ticket: string, options?: RequestOptions): Promise<Visit> =>
      api.call({ method: 'POST', path: '/visits', body: { ticket }, once: true }, options),
  },
  trust: {
    get: (options?: RequestOptions): Promise<Trust> => api.call({ method: 'GET', path: '/trust' }, options),
    /** Takes what `get` gave, changed, with its `revision` as it was. */
    set: (trust: Trust, options?: Forcible): Promise<Trust> =>
      api.call({ method: 'PUT', path: '/trust', body: trust, query: { force: options?.force } }, options),
  },
  members: {
    report: (report: ClientReport, options?: RequestOptions): Promise<MemberClient> =>
      api.call({ method: 'POST', path: '/members/reports', body: report }, options),
    list: (options?: RequestOptions): AsyncGenerator<MemberClient, void> =>
      api.items('/members', { limit: 500 }, options),
  },
  audit: {
    /** Newest first. */
    list: (filter: AuditFilter = {}, options?: RequestOptions): AsyncGenerator<AuditEvent, void> =>
      api.items('/audit', filter, options),
  },
});
export type Access = ReturnType<typeof access>;
