import { GIGABYTE } from '../../../shared/protocol/backups/policy.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import type { Caller } from '../caller.ts';
import { readPolicy } from '../planning/policy.ts';
import { Meter } from '../retention/meter.ts';

/** Counts a new pack, or refuses it. Uploads that are admitted at the same moment may each overshoot by a pack. */
export async function admit(service: Service, { org, member }: Caller, bytes: number, now: number): Promise<void> {
  const [{ quota }, ofOrg, ofMember] = await Promise.all([
    readPolicy(service, org),
    Meter.read(service.table, org),
    Meter.read(service.table, org, member),
  ]);
  const limits = [
    { meter: ofOrg, gigabytes: quota.gigabytes, whose: 'the organisation', setting: 'quota.gigabytes' },
    { meter: ofMember, gigabytes: quota.memberGigabytes, whose: member, setting: 'quota.memberGigabytes' },
  ];
  for (const { meter, gigabytes, whose, setting } of limits) {
    if (gigabytes === null || meter.stored.storedBytes + bytes <= gigabytes * GIGABYTE) continue;
    throw new Refusal(
      'quota-exceeded',
      `The storage quota of ${whose}, ${gigabytes} GB, has no room for this upload. No stored backup was removed. ` +
        `An admin can raise it with \`unregret policy set ${setting} N\`.`,
    );
  }
  await Promise.all(limits.map(({ meter }) => meter.add(bytes, now)));
}
