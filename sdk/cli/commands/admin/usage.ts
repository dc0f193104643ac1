import { GIGABYTE } from '../../../../shared/protocol/backups/policy.ts';
import { addTally, emptyTally, type Tally } from '../../../../shared/protocol/backups/usage.ts';
import type { DailySpend } from '../../../../shared/protocol/planning/model.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { command } from '../../command.ts';
import { size, table } from '../../output.ts';
import { describeSpend } from '../../report.ts';

const COVERAGES = ['full', 'partial', 'none'];
const HEADING = ['backups', 'saved', ...Object.values(TIER_NAMES), ...COVERAGES].map((name) => name.toUpperCase());

export default command({
  usage: `usage [--member NAME]
    The organisation's live backups by member and by day (UTC), how they were saved, and what the model cost.
    SAVED is the size of the state in them. STORED is what it takes in the bucket, which is what a quota limits.
    --member NAME  only this member's`,
  options: { member: { type: 'string' } },
  async run({ flags, output, context }) {
    const { client } = (await context()).account.service;
    const wanted = (member: string): boolean => member === (flags.member ?? member);
    const [total, byMember, byDay] = [emptyTally(), new Map<string, Tally>(), new Map<string, Tally>()];
    let storedBytes = 0;
    for await (const page of client.usage.list()) {
      storedBytes = page.storedBytes;
      for (const row of page.items.filter(({ member }) => wanted(member))) {
        for (const sum of [total, tallyOf(byMember, row.member), tallyOf(byDay, row.day)]) addTally(sum, row);
      }
    }
    const members: (Tally & { member: string; storedBytes: number })[] = [];
    for await (const { member, storedBytes } of client.usage.members()) {
      if (wanted(member)) members.push({ member, storedBytes, ...tallyOf(byMember, member) });
    }
    members.sort((a, b) => b.storedBytes - a.storedBytes);
    const days = [...byDay.keys()].sort().map((day) => ({ day, ...tallyOf(byDay, day) }));
    // The model's spend is counted for the organisation as a whole.
    const model: DailySpend[] = [];
    if (flags.member === undefined) for await (const day of client.model.spend()) model.unshift(day);
    const spendRows = model.map(({ day, ...spend }) => [day, describeSpend(spend)]);
    const { quota } = await client.policy.get();

    const share = (bytes: number, gigabytes: number | null): string =>
      size(bytes) +
      (gigabytes === null ? '' : ` (${Math.floor((100 * bytes) / (gigabytes * GIGABYTE))}% of ${gigabytes} GB)`);
    const memberRows = members.map((one) => [one.member, share(one.storedBytes, quota.memberGigabytes), ...cells(one)]);
    const dayRows = [...days.map((one) => [one.day, ...cells(one)]), ['all', ...cells(total)]];
    output.result({ storedBytes, quota, total, members, days, model }, [
      `The organisation stores ${share(storedBytes, quota.gigabytes)}.`,
      ...(members.length === 0
        ? [flags.member ? `${flags.member} has made no backup.` : 'Nobody has made a backup yet.']
        : [
            '',
            ...table([['MEMBER', 'STORED', ...HEADING], ...memberRows]),
            '',
            ...table([['DAY', ...HEADING], ...dayRows]),
          ]),
      ...(model.length > 0 ? ['', ...table([['DAY', 'MODEL'], ...spendRows])] : []),
    ]);
  },
});

function tallyOf(tallies: Map<string, Tally>, name: string): Tally {
  const tally = tallies.get(name) ?? emptyTally();
  tallies.set(name, tally);
  return tally;
}

function cells({ backups, bytes, tiers, coverage }: Tally): string[] {
  const counts = [...Object.keys(TIER_NAMES).map((tier) => tiers[tier]), ...COVERAGES.map((name) => coverage[name])];
  return [String(backups), size(bytes), ...counts.map((number = 0) => String(number))];
}
