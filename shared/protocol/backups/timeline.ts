import * as z from 'zod';
import { BackupId, Member } from '../ids.ts';
import { PageQuery } from '../paging.ts';
import { Coverage, Gap } from '../planning/gap.ts';
import { Kind, Tier } from '../planning/step.ts';
import { Backup, Count, Tag } from './backup.ts';

const Moment = z.iso.datetime({ offset: true });

/** The filters on backups that need no decryption. */
export const BackupFilter = z
  .object({
    member: Member.meta({ description: 'Without it, an admin sees the whole organisation.' }),
    id: z
      .string()
      .regex(/^[0-9a-z]{4,16}$/, "must be 4 to 16 letters and digits from the start or the end of a backup's id"),
    session: Tag,
    sessionStart: Tag.meta({ description: "The start of a session's id." }),
    turn: BackupId,
    project: Tag,
    kind: Kind,
    tier: z.coerce.number().int().min(1).max(4),
    coverage: Coverage,
    only: z.enum(['stopped', 'gaps', 'pinned']).meta({ description: '`gaps` keeps those that are not `full`.' }),
    since: Moment.meta({ description: 'By the time of capture, like `until`.' }),
    until: Moment,
  })
  .partial();
export type BackupFilter = z.infer<typeof BackupFilter> & { changed?: boolean };

export const CHANGED = '`true` hides a backup that shows no change, unless it is `stopped` or an `undo`.';

/** Sent as a request body, not a query string, so that search words stay out of proxy logs. */
export const TimelineQuery = z
  .strictObject({
    ...PageQuery.shape,
    ...BackupFilter.shape,
    changed: z.boolean().optional().meta({ description: CHANGED }),
    text: z.string().max(200).optional().meta({
      description:
        'Words that must all be in the id, the call, its prompt, its workspace or the items that it changed.',
    }),
  })
  .meta({ id: 'TimelineQuery' });
export type TimelineQuery = z.infer<typeof TimelineQuery>;

export const Lock = z.enum(['custody', 'privacy', 'damaged']).meta({
  description: 'Why the service does not open it: only the kit can, policy keeps calls on machines, or it is damaged.',
});
export type Lock = z.infer<typeof Lock>;

export const TimelineEntry = Backup.omit({ version: true, sealed: true, after: true })
  .extend({
    changed: Count.optional().meta({ description: 'Absent if the state was not read after the call.' }),
    lost: Count.optional().meta({ description: 'How many of the changed items were not saved.' }),
    title: z.string().optional().meta({ description: 'The call in a line, without its secrets.' }),
    locked: Lock.optional(),
    prompt: z.string().optional().meta({ description: "Its turn's. Only in local mode, or under `privacy.prompts`." }),
    undoneBy: BackupId.optional().meta({
      description: 'The undo or rewind that took the call back, and still stands.',
    }),
    partlyUndone: z.boolean().optional().meta({ description: 'An undo left some of its items.' }),
    found: z.string().optional().meta({ description: 'The changed item in which a search found its words.' }),
  })
  .meta({ id: 'TimelineEntry' });
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const TimelinePage = z
  .object({
    items: z.array(TimelineEntry),
    cursor: z.string().optional().meta({ description: 'Asks for the next page. Absent on the last one.' }),
    unsearched: z.array(BackupId).optional().meta({
      description: 'Backups that may match too: they are locked, too large, or have no full list of changes.',
    }),
  })
  .meta({ id: 'TimelinePage' });
export type TimelinePage = z.infer<typeof TimelinePage>;

export const ShownItem = z.object({
  key: z.string(),
  event: z
    .enum(['removed', 'modified', 'created', 'saved'])
    .meta({ description: '`saved` where nobody read the state after the call.' }),
  size: Count.optional(),
});
export type ShownItem = z.infer<typeof ShownItem>;

export const ShownStep = z.object({
  kind: Kind,
  tier: Tier,
  reason: z.string(),
  count: Count,
  bytes: Count,
  changed: Count.optional(),
  items: z.array(ShownItem).meta({ description: 'The first of those that changed, or else of those that are saved.' }),
});
export type ShownStep = z.infer<typeof ShownStep>;

export const Contents = z.object({
  call: z.string().optional().meta({ description: 'The whole call without its secrets, if the title is not.' }),
  cwd: z.string(),
  plain: z.boolean().meta({ description: 'It holds the output of commands, which undo does not write back.' }),
  steps: z.array(ShownStep),
  gaps: z.array(Gap),
  lost: z
    .array(z.string())
    .meta({ description: 'The first few things that the call destroyed, and that were not saved.' }),
});
export type Contents = z.infer<typeof Contents>;

export const OpenedBackup = TimelineEntry.extend({
  contents: Contents.optional().meta({ description: 'Absent if it is locked, or past what one request reads.' }),
}).meta({ id: 'OpenedBackup' });
export type OpenedBackup = z.infer<typeof OpenedBackup>;
