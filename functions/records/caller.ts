import type { Role } from '../../shared/protocol/access/token.ts';

/** Who is asking, as their token says. */
export interface Caller {
  org: string;
  member: string;
  role: Role;
  token: string;
}
