import type { Key, Partition } from '../storage/table.ts';
import type {
  AuditRecord,
  BackupRecord,
  ClientRecord,
  FirstOrgRecord,
  FirstTokenRecord,
  KnowHowRecord,
  MeterRow,
  OrgRecord,
  PackRecord,
  PolicyRecord,
  SpendRecord,
  StorageDayRecord,
  StoringMember,
  SweepRecord,
  TicketRecord,
  TokenRecord,
  TrustRecord,
  VaultRecord,
} from './rows.ts';

// Every stored key is made here, and listed in docs/internals/service.md. All that an organisation owns starts with
// its id, which comes from the caller's token and never from the request.

/** An index row, whose sort key is a record's id. It is written before that record, and valid only if that exists. */
export interface Pointer {
  version: 1;
}
export const POINTER: Pointer = { version: 1 };

export const partitions = {
  orgs: (): Partition<OrgRecord> => 'orgs',
  tokens: (org: string): Partition<TokenRecord> => `${org}#tokens`,
  adminTokens: (org: string): Partition<Pointer> => `${org}#admin-tokens`,
  tickets: (org: string): Partition<TicketRecord> => `${org}#tickets`,
  storageDays: (org: string): Partition<StorageDayRecord> => `${org}#stored-by-day`,
  clients: (org: string): Partition<ClientRecord> => `${org}#clients`,
  audit: (org: string): Partition<AuditRecord> => `${org}#audit`,
  spend: (org: string): Partition<SpendRecord> => `${org}#model-spend`,
  vaults: (org: string): Partition<VaultRecord> => `${org}#vaults`,
  packs: (org: string, vault: string): Partition<PackRecord> => `${org}#packs#${vault}`,
  backups: (org: string): Partition<BackupRecord> => `${org}#backups`,
  purged: (org: string): Partition<Pointer> => `${org}#purged`,
  storingMembers: (org: string): Partition<StoringMember> => `${org}#storing`,
  meter: (org: string, member?: string): Partition<MeterRow> =>
    member === undefined ? `${org}#stored` : `${org}#member#${member}#stored`,

  vaultBackups: (org: string, vault: string): Partition<Pointer> => `${org}#vault#${vault}#backups`,
  vaultUndos: (org: string, vault: string): Partition<Pointer> => `${org}#vault#${vault}#undos`,
  memberVaults: (org: string, member: string): Partition<Pointer> => `${org}#member#${member}#vaults`,
  memberBackups: (org: string, member: string): Partition<Pointer> => `${org}#member#${member}#backups`,
  markedBackups: (org: string, mark: 'stopped' | 'pinned'): Partition<Pointer> => `${org}#${mark}`,
  projectBackups: (org: string, tag: string): Partition<Pointer> => `${org}#project#${JSON.stringify(tag)}`,
  /** A tag is any text; as JSON it holds nothing that a store would refuse or cut short. */
  taggedBackups: (org: string, member: string, name: 'session' | 'project', tag: string): Partition<Pointer> =>
    `${org}#member#${member}#${name}#${JSON.stringify(tag)}`,
};

export const keys = {
  firstOrg: (): Key<FirstOrgRecord> => ({ partition: 'service', sort: 'org' }),
  firstToken: (member: string): Key<FirstTokenRecord> => ({ partition: 'service', sort: `token#${member}` }),
  sweep: (): Key<SweepRecord> => ({ partition: 'service', sort: 'sweep' }),
  /** The tombstone of a purged backup or vault, so that its id is never reused. */
  purged: (org: string, id: string): Key<Pointer> => ({ partition: partitions.purged(org), sort: id }),
  org: (org: string): Key<OrgRecord> => ({ partition: partitions.orgs(), sort: org }),
  policy: (org: string): Key<PolicyRecord> => ({ partition: `${org}#settings`, sort: 'policy' }),
  token: (org: string, id: string): Key<TokenRecord> => ({ partition: partitions.tokens(org), sort: id }),
  ticket: (org: string, hash: string): Key<TicketRecord> => ({ partition: partitions.tickets(org), sort: hash }),
  storageDay: (org: string, day: string): Key<StorageDayRecord> => ({
    partition: partitions.storageDays(org),
    sort: day,
  }),
  trust: (org: string): Key<TrustRecord> => ({ partition: `${org}#settings`, sort: 'trust' }),
  knowHow: (org: string): Key<KnowHowRecord> => ({ partition: `${org}#settings`, sort: 'know-how' }),
  spend: (org: string, sort: string): Key<SpendRecord> => ({ partition: partitions.spend(org), sort }),
  client: (org: string, vault: string): Key<ClientRecord> => ({ partition: partitions.clients(org), sort: vault }),
  auditEvent: (org: string, id: string): Key<AuditRecord> => ({ partition: partitions.audit(org), sort: id }),
  vault: (org: string, id: string): Key<VaultRecord> => ({ partition: partitions.vaults(org), sort: id }),
  pack: (org: string, vault: string, id: string): Key<PackRecord> => ({
    partition: partitions.packs(org, vault),
    sort: id,
  }),
  backup: (org: string, id: string): Key<BackupRecord> => ({ partition: partitions.backups(org), sort: id }),
};

export const blobKeys = {
  pack: (org: string, vault: string, id: string): string => `${org}/packs/${vault}/${id}`,
  packList: (org: string, backup: string, sha256: string): string => `${org}/lists/${backup}/${sha256}`,
};
