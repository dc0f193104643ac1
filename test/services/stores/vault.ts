import { beforeAll } from 'vitest';
import { startVault, uniqueName } from '../../support/stores.ts';
import type { World } from '../../support/world.ts';
import { withClients } from './clients.ts';

export let server: Awaited<ReturnType<typeof startVault>>;

/** Starts `server` for the tests of one file. */
export function useVault() {
  beforeAll(async () => {
    server = await startVault();
    return server.stop;
  });
}

export const API = 'curl -sS -H "x-vault-token: $VAULT_TOKEN" "$VAULT_ADDR"/v1';
const DATA = '{"big":12345678901234567890,"data":{"é":["a\\n"]},"url":"postgres://db"}';

/** An engine of its own at `$M`, with the secret `app`. */
export function withSecret(here: World, version = 2): World {
  const put = version === 2 ? `data/app -d '{"data":${DATA}}'` : `app -d '${DATA}'`;
  withClients(here, { ...server.env, M: `team/${uniqueName()}` }).sh(`
    ${API}/sys/mounts/$M -d '{"type":"kv","options":{"version":"${version}"}}'
    until ${API}/$M/${put} -f; do sleep 0.1; done`);
  return here;
}

export const shown = (path: string) => `${API}/$M/${path} | sed -E 's/.*"lease_duration":[0-9]+//; s/,"metadata":.*//'`;
