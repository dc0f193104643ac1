import type { Tag } from '@aws-sdk/client-dynamodb';
import { collected } from '../../../shared/lists.ts';
import { canonicalPolicy, sortedTags } from '../common/aws/canonical.ts';
import { pages } from '../common/pages.ts';
import type { Table } from './table.ts';

export interface SettingMeta {
  tags?: Tag[];
  policy?: string;
  attribute?: string;
  days?: number;
}

interface Setting {
  /** `undefined` if the setting is off. */
  read(table: Table, ResourceArn: string): Promise<SettingMeta | undefined>;
  write(
    table: Table,
    ResourceArn: string,
    to: SettingMeta | undefined,
    from: SettingMeta | undefined,
  ): Promise<unknown>;
}

/** What a table has beside its definition. */
export const SETTINGS: Readonly<Record<string, Setting>> = {
  policy: {
    async read({ db, options }, ResourceArn) {
      const { Policy } = await db.getResourcePolicy({ ResourceArn }, options);
      return Policy ? { policy: canonicalPolicy(Policy) } : undefined;
    },
    write: ({ db, options }, ResourceArn, to) =>
      to
        ? db.putResourcePolicy({ ResourceArn, Policy: to.policy }, options)
        : db.deleteResourcePolicy({ ResourceArn }, options),
  },
  recovery: {
    async read({ db, TableName, options }) {
      const { ContinuousBackupsDescription: backups } = await db.describeContinuousBackups({ TableName }, options);
      const recovery = backups?.PointInTimeRecoveryDescription;
      return recovery?.PointInTimeRecoveryStatus === 'ENABLED' ? { days: recovery.RecoveryPeriodInDays } : undefined;
    },
    write({ db, TableName, options }, _, to) {
      const PointInTimeRecoverySpecification = {
        PointInTimeRecoveryEnabled: to !== undefined,
        RecoveryPeriodInDays: to?.days,
      };
      return db.updateContinuousBackups({ TableName, PointInTimeRecoverySpecification }, options);
    },
  },
  tags: {
    async read({ db, options }, ResourceArn) {
      const fetch = (NextToken?: string) => db.listTagsOfResource({ ResourceArn, NextToken }, options);
      const all = await collected(pages(fetch, ({ NextToken }) => NextToken || undefined));
      const tags = all.flatMap(({ Tags = [] }) => Tags).filter(({ Key }) => !Key?.startsWith('aws:'));
      return tags.length > 0 ? { tags: sortedTags(tags) } : undefined;
    },
    async write({ db, options }, ResourceArn, to, from) {
      const TagKeys = (from?.tags ?? []).flatMap(({ Key = '' }) =>
        to?.tags?.some((tag) => tag.Key === Key) ? [] : [Key],
      );
      if (TagKeys.length > 0) await db.untagResource({ ResourceArn, TagKeys }, options);
      if (to) await db.tagResource({ ResourceArn, Tags: to.tags }, options);
    },
  },
  'time-to-live': {
    async read({ db, TableName, options }) {
      const { TimeToLiveDescription: life } = await db.describeTimeToLive({ TableName }, options);
      return life?.TimeToLiveStatus?.startsWith('ENABL') ? { attribute: life.AttributeName } : undefined;
    },
    write({ db, TableName, options }, _, to, from) {
      const TimeToLiveSpecification = { Enabled: to !== undefined, AttributeName: (to ?? from)?.attribute };
      return db.updateTimeToLive({ TableName, TimeToLiveSpecification }, options);
    },
  },
};

/** The table has no such setting, or the server no such feature. */
export function isAbsence(error: unknown): boolean {
  return /^(PolicyNotFound|UnknownOperation|UnsupportedOperation)/.test((error as Error).name);
}
