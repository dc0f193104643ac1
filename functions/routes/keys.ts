import * as z from 'zod';
import { Org } from '../../shared/protocol/access/org.ts';
import { KeyChange, Rewraps, Settled } from '../../shared/protocol/access/org-key.ts';
import { SecretProgress, SecretRotation } from '../../shared/protocol/secret.ts';
import { type Route, route } from '../http/route.ts';
import { describeOrg } from '../records/access/orgs.ts';
import { changeKey, rewrapVault, settleKeys } from '../records/vaults/key-change.ts';
import { rotateSecret } from '../records/vaults/secret-rotation.ts';

export const keys: Route[] = [
  route({
    name: 'keys.change',
    summary: "Gives the organisation a new key: a recovery kit's, or one that the service holds",
    method: 'post',
    path: '/v1/keys',
    access: 'admin',
    body: KeyChange,
    reply: Org,
    handle: async ({ service, caller, body }) => describeOrg(await changeKey(service, caller, body), caller),
  }),
  route({
    name: 'keys.settle',
    summary: 'Moves some vaults to the new key, and after the last drops the earlier keys',
    method: 'post',
    path: '/v1/keys/settle',
    access: 'admin',
    reply: Settled,
    handle: ({ service, caller }) => settleKeys(service, caller.org),
  }),
  route({
    name: 'keys.rewrap',
    summary: 'Moves vaults that only a recovery kit opens to the current key',
    method: 'post',
    path: '/v1/keys/rewrap',
    access: 'admin',
    body: Rewraps,
    reply: z.object({}),
    async handle({ service, caller, body }) {
      for (const vault of body.vaults) await rewrapVault(service, caller, vault);
      return {};
    },
  }),
  route({
    name: 'keys.rotateSecret',
    summary: 'Moves some of what depends on UNREGRET_OLD_SECRET to the current master secret',
    method: 'post',
    path: '/v1/keys/secret',
    access: 'operator',
    body: SecretRotation,
    reply: SecretProgress,
    handle: ({ service, body }) => rotateSecret(service, body),
  }),
];
