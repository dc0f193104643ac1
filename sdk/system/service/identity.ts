import * as z from 'zod';
import { RandomId } from '../../../shared/protocol/ids.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';

const Claims = z.object({ org: RandomId, sub: z.string(), role: z.string().optional(), jti: z.string() });

/** The owner of a token. */
export interface Identity {
  org: string;
  member: string;
  tokenId: string;
  /** The token can store backups, and read nothing back. */
  writeOnly: boolean;
}

/** Decodes a token without verifying it, only to tell accounts' files apart. The service verifies tokens. */
export function identityOf(token: string): Identity {
  try {
    const { org, sub, role, jti } = Claims.parse(
      JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()),
    );
    return { org, member: sub, tokenId: jti, writeOnly: role === 'writer' };
  } catch {
    throw new InvalidInput('The token is not an unregret token. An admin makes one with `unregret token create`.');
  }
}
