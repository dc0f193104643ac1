import type { SecretProgress } from '../../../shared/protocol/secret.ts';
import type { Client } from '../../client/index.ts';

/** Runs the whole pass, with the operator's client. Once it returns, nothing stored needs an old master secret. */
export async function rotateSecret(operator: Client, keepTokens: boolean): Promise<SecretProgress> {
  let total = await operator.keys.rotateSecret({ keepTokens });
  while (total.cursor !== undefined) {
    const slice = await operator.keys.rotateSecret({ keepTokens, cursor: total.cursor });
    if ([slice.secret, ...slice.oldSecrets].join() !== [total.secret, ...total.oldSecrets].join()) {
      throw new Error(
        "The service's instances do not all have the same secrets yet. Keep the old one, and run this again once they do.",
      );
    }
    total = { ...slice, keys: total.keys + slice.keys, tokens: total.tokens + slice.tokens };
  }
  return total;
}
