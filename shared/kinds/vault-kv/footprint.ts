import { type Footprint, hasOthers, webServer } from '../footprint.ts';
import { VaultKvTarget } from './target.ts';

/** What is saved here is itself a credential, so the call must name the secret, whatever else it reaches. */
export function footprint(target: unknown): Footprint {
  const { variables, path } = VaultKvTarget.parse(target);
  const address = typeof variables.VAULT_ADDR === 'string' ? variables.VAULT_ADDR : undefined;
  return {
    way: [variables, path],
    intricate: hasOthers(variables, ...(address ? ['VAULT_ADDR'] : [])),
    servers: address ? [webServer(address)] : [],
    names: [path],
  };
}
