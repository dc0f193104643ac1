import { DEFAULT_POLICY, Policy, type PolicyDocument } from '../../../shared/protocol/backups/policy.ts';
import { sha256 } from '../../crypto/digest.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys } from '../keys.ts';
import { finishPurge } from '../retention/ending.ts';
import { firstTerms, pendingChanges, withRetention } from '../retention/terms.ts';
import type { PolicyRecord, Terms } from '../rows.ts';

/** DynamoDB's rows end at 400 KB. A policy stops short of that, so that there is still room for a hold. */
const MOST_BYTES = { policy: 300_000, hold: 390_000 };

const FIRST_RECORD: PolicyRecord = { version: 1, policy: DEFAULT_POLICY, terms: firstTerms(DEFAULT_POLICY.retention) };

export async function readPolicy(service: Service, org: string): Promise<Policy> {
  return policyIn(await readRecord(service, org));
}

export async function readPolicyDocument(service: Service, org: string): Promise<PolicyDocument> {
  return documentOf(await readRecord(service, org), service.now());
}

export async function readTerms(service: Service, org: string): Promise<Terms> {
  return (await readRecord(service, org)).terms;
}

/** Writes the policy. With `expected`, only if the current policy has one of those ETags. */
export async function writePolicy(
  service: Service,
  caller: Caller,
  policy: Policy,
  expected?: string[],
): Promise<PolicyDocument> {
  const wanted = await policyTag(policy);
  const record = await changePolicyRecord(service, caller.org, async (current) => {
    const found = await policyTag(policyIn(current));
    // Check this before the ETag, so that retrying a successful write is not mistaken for someone else's change.
    if (found === wanted) return current;
    if (expected && !expected.includes(found)) {
      throw new Refusal('precondition-failed', 'The policy changed since you read it. Read it again, then change it.');
    }
    const changed = { ...current, policy, terms: withRetention(current.terms, policy.retention, service.now()) };
    checkRoom(changed, 'policy');
    const settings = differences(policyIn(current), policy);
    await audit(service, caller, 'policy.set', { settings, tag: wanted.slice(1, -1) });
    return changed;
  });
  return documentOf(record, service.now());
}

/** Updates the policy row. Finishes any pending purge first, so that one cannot overtake an acknowledged change. */
export async function changePolicyRecord(
  service: Service,
  org: string,
  change: (current: PolicyRecord) => PolicyRecord | Promise<PolicyRecord>,
): Promise<PolicyRecord> {
  const written = await update(service.table, keys.policy(org), async (stored) => {
    if (stored?.purging) await finishPurge(service, org, stored.purging);
    const changed = await change(stored?.purging ? { ...stored, purging: undefined } : (stored ?? FIRST_RECORD));
    return changed === FIRST_RECORD ? undefined : changed;
  });
  return written ?? FIRST_RECORD;
}

export function checkRoom(record: PolicyRecord, what: keyof typeof MOST_BYTES): void {
  if (new TextEncoder().encode(JSON.stringify(record)).length <= MOST_BYTES[what]) return;
  throw new Refusal(
    'too-large',
    `The policy, its recent changes and the holds would be over ${MOST_BYTES[what]} bytes. Nothing was changed. ` +
      'Shorten the policy, or try again when the delay of the earlier changes has passed.',
  );
}

/** The policy's ETag, with its quotes. It excludes `pending`, which changes with time alone. */
export async function policyTag({ pending: _, ...policy }: PolicyDocument): Promise<string> {
  return `"${(await sha256(JSON.stringify(policy))).slice(0, 32)}"`;
}

async function readRecord({ table }: Service, org: string): Promise<PolicyRecord> {
  return (await table.get(keys.policy(org)))?.value ?? FIRST_RECORD;
}

/** Parsing gives the settings that are newer than the record their defaults. */
export function policyIn(record: PolicyRecord = FIRST_RECORD): Policy {
  return Policy.parse(record.policy);
}

function documentOf(record: PolicyRecord, now: number): PolicyDocument {
  const policy = policyIn(record);
  const pending = pendingChanges(record.terms, policy.retention, now);
  return pending.length > 0 ? { ...policy, pending } : policy;
}

/** The settings that differ, two names deep: below that come names that an admin chose. */
function differences(before: object, after: object, deeper = true): string[] {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const [was, is] = [Reflect.get(before, name), Reflect.get(after, name)];
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    const groups = deeper && [was, is].every((value) => value?.constructor === Object);
    return groups ? differences(was, is, false).map((inner) => `${name}.${inner}`) : [name];
  });
}
