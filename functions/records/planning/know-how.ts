import type { Endpoint, Playbook } from '../../../shared/protocol/planning/model.ts';
import type { Guidance, OrgRule } from '../../../shared/protocol/planning/rule.ts';
import { secretOf } from '../../crypto/custody.ts';
import { sha256 } from '../../crypto/digest.ts';
import { seal, unseal } from '../../crypto/seal.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { keys } from '../keys.ts';
import type { KnowHowRecord } from '../rows.ts';

/** Size limit, so that the sealed value still fits in a DynamoDB row. */
const MOST_BYTES = 250_000;

/** An organisation's planning settings other than its policy. Stored as one row, so that a plan reads only two. */
export interface KnowHow {
  endpoint?: Endpoint;
  playbooks: Playbook[];
  rules: OrgRule[];
}

export async function readKnowHow(service: Service, org: string): Promise<KnowHow> {
  return openKnowHow(service, org, (await service.table.get(keys.knowHow(org)))?.value);
}

/** `change` returns its argument to leave the row alone. */
export async function changeKnowHow(
  service: Service,
  org: string,
  change: (current: KnowHow) => KnowHow | Promise<KnowHow>,
): Promise<KnowHow> {
  const written = await update(service.table, keys.knowHow(org), async (record) => {
    const current = await openKnowHow(service, org, record);
    const changed = await change(current);
    return changed === current ? record : close(service, org, changed);
  });
  return openKnowHow(service, org, written);
}

/** Re-encrypts the row under the current master secret. */
export async function resealKnowHow(service: Service, org: string): Promise<void> {
  await update(service.table, keys.knowHow(org), async (record) =>
    record && secretOf(record.sealed) !== service.keyring.id
      ? close(service, org, await openKnowHow(service, org, record))
      : record,
  );
}

export async function guidanceOf({ model: operators }: Service, { endpoint, rules: all }: KnowHow): Promise<Guidance> {
  const rules = all.filter(({ status }) => status === 'approved').map(({ id, origin, rule }) => ({ id, origin, rule }));
  const model = (endpoint ?? operators?.endpoint) !== undefined;
  return { tag: (await sha256(JSON.stringify([model, rules]))).slice(0, 32), model, rules };
}

export async function openKnowHow(service: Service, org: string, record: KnowHowRecord | undefined): Promise<KnowHow> {
  if (!record) return { playbooks: [], rules: [] };
  const opened = await unseal<KnowHow>(service.keyring, `know-how ${org}`, record.sealed, service.now());
  if (opened) return opened;
  throw new Refusal(
    'misconfigured',
    "The organisation's rules were stored under another UNREGRET_SECRET. Put it back.",
  );
}

async function close({ keyring }: Service, org: string, knowHow: KnowHow): Promise<KnowHowRecord> {
  if (new TextEncoder().encode(JSON.stringify(knowHow)).length > MOST_BYTES) {
    const detail = `Rules and playbooks would be over ${MOST_BYTES} bytes. Nothing was changed. Remove some first.`;
    throw new Refusal('too-large', detail);
  }
  return { version: 1, sealed: await seal(keyring, `know-how ${org}`, knowHow) };
}
