import { describe } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { API, shown, useVault, withSecret } from './vault.ts';

useVault();

describe.each([
  [1, ''],
  [2, 'data/'],
])('Vault, version %i', (version, api) => {
  driverSuite({
    kind: 'vault-kv',
    given: (here) => withSecret(here, version),
    call: 'vault kv put -mount="$M" app NEW_KEY=value',
    state: shown(`${api}app`),
    traces: shown(version === 2 ? 'metadata/app' : 'app'),
    later: { work: `${API}/$M/${api}later -f -d '{"data":{"a":1}}'`, stays: `${API}/$M/${api}later -f` },
    cutOff: (here) => Object.assign(here.env, { VAULT_ADDR: 'http://127.0.0.1:1' }),
  });
});
