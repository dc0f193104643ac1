import { AuditQuery } from '../../../../shared/protocol/access/audit.ts';
import { MAX_PAGE_ITEMS } from '../../../../shared/protocol/paging.ts';
import type { AuditEvent } from '../../../client/index.ts';
import { command, wholeNumber } from '../../command.ts';
import { table, when } from '../../output.ts';
import { parseTime } from '../../time.ts';
import { oneOf } from '../../verbs.ts';

const TEXT = { type: 'string' } as const;

export default command({
  usage: `audit [--action A] [--member NAME] [--about ID] [--since TIME] [--until TIME] [--limit N]
    The organisation's audit log, newest first. It needs an admin's token.
    --action A     such as token.revoke, or a family such as token
    --member NAME  what they did, and what was done to them
    --about ID     what concerns this token, backup, vault, pack, hold, rule or key
    --since TIME   such as "2025-03-31 14:05" or "3 days ago"
    --until TIME   the same
    --limit N      at most so many; 100 by default`,
  options: { action: TEXT, member: TEXT, about: TEXT, since: TEXT, until: TEXT, limit: TEXT },
  async run({ flags, output, context }) {
    const limit = wholeNumber('limit', flags.limit ?? '100', 1, 1_000_000);
    const filter = {
      action: flags.action && oneOf('--action', flags.action, AuditQuery.shape.action.unwrap().options),
      member: flags.member,
      about: flags.about,
      since: flags.since && parseTime('since', flags.since).toISOString(),
      until: flags.until && parseTime('until', flags.until).toISOString(),
      limit: Math.min(limit, MAX_PAGE_ITEMS),
    };
    const events: AuditEvent[] = [];
    for await (const event of (await context()).account.service.client.audit.list(filter)) {
      if (events.push(event) === limit) break;
    }
    output.result(events, () =>
      events.length > 0 ? table([['WHEN', 'ACTION', 'BY', 'DETAILS'], ...events.map(row)]) : ['No event matches.'],
    );
    if (events.length === limit) output.warn(`These are the newest ${limit}. --limit shows more.`);
  },
});

function row({ time, action, by, details }: AuditEvent): string[] {
  const pairs = Object.entries(details).map(([name, value]) => `${name}=${value}`);
  return [when(time), action, by, pairs.join(' ')];
}
