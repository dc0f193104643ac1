import type { Retention } from '../../shared/protocol/backups/policy.ts';
import type { PolicyPreview, Shortened } from '../../shared/protocol/backups/retention.ts';
import type { PageQuery } from '../../shared/protocol/paging.ts';
import { partitions } from '../records/keys.ts';
import { readTerms } from '../records/planning/policy.ts';
import { afterDelay, expiry, isLive, shortens, withRetention } from '../records/retention/terms.ts';
import { isoTime, type Service } from '../service.ts';
import { readPage } from '../storage/page.ts';

/** Previews what setting this retention now would do to existing backups, without writing anything. */
export async function previewRetention(
  service: Service,
  org: string,
  retention: Retention,
  query: PageQuery,
): Promise<PolicyPreview> {
  const [terms, now] = [await readTerms(service, org), service.now()];
  if (!terms.periods.some((period) => !period.until && shortens(period.retention, retention))) return { items: [] };
  const proposed = withRetention(terms, retention, now);
  const page = await readPage(service.table, {
    ...query,
    records: partitions.backups(org),
    select(backup): Shortened | undefined {
      const [before, after] = [expiry(backup, terms), expiry(backup, proposed)];
      if (!isLive(backup, terms, now) || after >= before) return undefined;
      const { id, member, project, bytes } = backup;
      return { id, member, project, bytes, expiresAt: isoTime(before), wouldExpireAt: isoTime(after) };
    },
  });
  return { ...page, effectiveAt: isoTime(afterDelay(terms, now)) };
}
