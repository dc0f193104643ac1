import { randomId } from '../../../shared/protocol/ids.ts';
import type { Service } from '../../service.ts';
import { SettingsError } from '../../settings.ts';
import { update } from '../../storage/update.ts';
import { theService } from '../audit.ts';
import { keys } from '../keys.ts';
import type { FirstOrgRecord, FirstTokenRecord } from '../rows.ts';
import { createOrg } from './orgs.ts';
import { issueToken } from './tokens.ts';

/**
 * The admin token of the organisation that a service on Node makes for itself. Ids are fixed before anything is made
 * under them, so starts that race or crash all arrive at the same organisation and token.
 */
export async function firstAdminToken(service: Service, member: string, days: number): Promise<string> {
  const { table, keyring } = service;
  const freshOrg: FirstOrgRecord = { version: 1, id: randomId(), keyId: keyring.id };
  const org = await update(table, keys.firstOrg(), (current) => current ?? freshOrg);
  if (!keyring.find('wrap', org.keyId)) {
    throw new SettingsError(
      'The master secret is not the one that this store was set up with, and cannot open its backups. ' +
        'Nothing was changed. Put the earlier UNREGRET_SECRET, or `secret` file, back, or set it as UNREGRET_OLD_SECRET.',
    );
  }
  await createOrg(service, 'default', org.id);
  const freshToken: FirstTokenRecord = { version: 1, id: randomId() };
  const { id } = await update(table, keys.firstToken(member), (current) => current ?? freshToken);
  return (await issueToken(service, theService(org.id), { role: 'admin', member, days }, id)).token;
}

/** Returns true exactly once, to the caller that should show the token. */
export async function claimFirstToken({ table }: Service, member: string): Promise<boolean> {
  const key = keys.firstToken(member);
  const row = await table.get(key);
  return row !== undefined && !row.value.shown && table.replace(key, { ...row.value, shown: true }, row.revision);
}
