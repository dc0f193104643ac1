import { Role } from '../../shared/protocol/access/token.ts';
import { sameSecret } from '../crypto/digest.ts';
import { checkStanding } from '../records/access/revocation.ts';
import { verifyToken } from '../records/access/tokens.ts';
import type { Caller } from '../records/caller.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { RateLimit } from './rate-limit.ts';
import type { Access, Route } from './route.ts';

/** An IP address's share of the token rate limit. It may be a whole office or fleet, but needs it only to sign in. */
const ADDRESS_SHARE = 1 / 10;

export function bearerOf(request: Request): string {
  const bearer = /^bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
  if (bearer) return bearer;
  throw new Refusal('unauthenticated', 'Send a token in the header `Authorization: Bearer <token>`.');
}

/** Authenticates, authorises and rate-limits requests. */
export class Gate {
  readonly #byToken: RateLimit | undefined;
  readonly #byAddress: RateLimit | undefined;

  constructor(private readonly service: Service) {
    const { rateLimit } = service;
    if (!rateLimit) return;
    this.#byToken = new RateLimit(rateLimit, 'token');
    this.#byAddress = new RateLimit(Math.ceil(rateLimit * ADDRESS_SHARE), 'address');
  }

  /** Authenticates a request as its route requires, or throws. Only an organisation's routes return a caller. */
  async identify({ access, name }: Route, request: Request, address?: string): Promise<Caller | undefined> {
    const { service } = this;
    if (access === 'anyone') {
      if (name !== 'health') this.admitStranger(address);
      return undefined;
    }
    const bearer = bearerOf(request);
    const { operatorSecret } = service;
    if (access === 'operator' && operatorSecret && (await sameSecret(bearer, operatorSecret))) return undefined;
    return verifyToken(service, bearer);
  }

  admitStranger(address = ''): void {
    this.#byAddress?.spend(address, this.service.now());
  }

  /** Applies the rate limit before reading the table, so that even a revoked token cannot overload the table. */
  async admit(caller: Caller, access: Access): Promise<void> {
    this.#byToken?.spend(caller.token, this.service.now());
    await checkStanding(this.service, caller);
    if (access === 'operator') throw new Refusal('forbidden', "This needs the service's UNREGRET_OPERATOR_SECRET.");
    if (access === 'anyone' || Role.options.indexOf(caller.role) >= Role.options.indexOf(access)) return;
    if (access === 'admin') throw new Refusal('forbidden', "This needs an admin's token.");
    throw new Refusal('forbidden', "This token is write-only. Its backups are kept; read them with an agent's token.");
  }
}
