import type { ClientReport, MemberClient } from '../../../shared/protocol/access/member.ts';
import type { Page, PageQuery } from '../../../shared/protocol/paging.ts';
import { DAY, isoTime, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import { pruneSome } from '../../storage/prune.ts';
import { update } from '../../storage/update.ts';
import type { Caller } from '../caller.ts';
import { keys, partitions } from '../keys.ts';
import type { ClientRecord } from '../rows.ts';
import { writableVault } from './vaults.ts';

/** Forget a client after this many days without a report, since every CI job is a new installation. */
const SILENT_DAYS = 90;

export async function reportClient(service: Service, caller: Caller, report: ClientReport): Promise<MemberClient> {
  const { table, now } = service;
  await writableVault(service, caller, report.vault);
  const client: MemberClient = { member: caller.member, ...report, reportedAt: isoTime(now()) };
  await update(table, keys.client(caller.org, report.vault), async (current): Promise<ClientRecord> => {
    if (!current) await pruneSome(table, partitions.clients(caller.org), (other) => isSilent(other, now()));
    return { version: 1, client };
  });
  return client;
}

export function listClients({ table, now }: Service, org: string, query: PageQuery): Promise<Page<MemberClient>> {
  return readPage(table, {
    ...query,
    records: partitions.clients(org),
    select: (record) => (isSilent(record, now()) ? undefined : record.client),
  });
}

function isSilent({ client }: ClientRecord, now: number): boolean {
  return now - Date.parse(client.reportedAt) > SILENT_DAYS * DAY;
}
