import type { JSX } from 'preact';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { TimelineEntry, TimelinePage } from '../../../../shared/protocol/backups/timeline.ts';
import { gapName } from '../../../../shared/protocol/planning/gap.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { request } from '../api.ts';
import { clock, longDate, number, size } from '../format.ts';
import { type Paged, usePaged } from '../load.ts';
import { href } from '../place.ts';
import { Badge } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';

const COVERAGE = { full: ['good', 'Full'], partial: ['warn', 'Partial'], none: ['bad', 'Not saved'] } as const;

/** The timeline's entries, paged. Without a filter there are none. Changing `round` reloads them. */
export function useEntries(filter: object | undefined, round = 0): Paged<TimelinePage> {
  return usePaged(
    async (cursor, limit, signal) =>
      filter
        ? request<TimelinePage>('POST', 'timeline', { body: { ...filter, cursor, limit }, signal })
        : { items: [] },
    JSON.stringify(filter),
    round,
  );
}

export function Entries({ entries }: { entries: TimelineEntry[] }): JSX.Element {
  const days: { day: string; entries: TimelineEntry[] }[] = [];
  for (const entry of entries) {
    const day = longDate(entry.capturedAt);
    if (days.at(-1)?.day !== day) days.push({ day, entries: [] });
    days.at(-1)?.entries.push(entry);
  }
  return (
    <Table label="Backups" columns={['Time', 'Call', 'Kind', 'Method', 'Changed>', 'Size>', 'Coverage']}>
      {days.map(({ day, entries: ofDay }) => (
        <tbody key={ofDay[0]?.id}>
          <tr>
            <th class="day" scope="rowgroup" colSpan={7}>
              {day}
            </th>
          </tr>
          {ofDay.map((entry) => (
            <Row key={entry.id} entry={entry} />
          ))}
        </tbody>
      ))}
    </Table>
  );
}

function Row({ entry }: { entry: TimelineEntry }): JSX.Element {
  const { id, title, member, project, session, coverage } = entry;
  return (
    <tr
      class={
        entry.stopped || entry.lost || coverage === 'none'
          ? 'flag bad mark-bad'
          : coverage === 'partial'
            ? 'flag mark-warn'
            : undefined
      }
    >
      <td class="quiet tight">{clock(entry.capturedAt)}</td>
      <td class="wide">
        <a class="call" href={href(`backups/${id}`)}>
          {title === undefined ? `Locked backup ${id}` : printable(title) || id}
        </a>
        {entry.found && <div class="found mono">{printable(entry.found)}</div>}
        <div class="tags">
          <a href={href('', { member })}>{member}</a>
          {project && <a href={href('', { project })}>{printable(project)}</a>}
          {session && <a href={href('', { member, session })}>session {printable(session.slice(0, 8))}</a>}
        </div>
      </td>
      <td class="tight">{entry.kinds.join(', ') || '–'}</td>
      <td class="tight">{entry.tiers.map((tier) => TIER_NAMES[tier]).join(', ') || '–'}</td>
      <td class="right">{changedOf(entry)}</td>
      <td class="right">{size(entry.bytes)}</td>
      <td>
        <Badges entry={entry} />
        {coverage !== 'full' && <div class="quiet small">{entry.gaps.map(gapName).join(', ')}</div>}
      </td>
    </tr>
  );
}

/** A backup with gaps cannot show that nothing changed. */
function changedOf({ changed, coverage }: TimelineEntry): string {
  if (changed === undefined) return '–';
  return changed === 0 && coverage !== 'full' ? 'None seen' : number(changed);
}

export function Badges({ entry }: { entry: TimelineEntry }): JSX.Element {
  const [tone, name] = COVERAGE[entry.coverage];
  return (
    <span class="badges">
      <Badge tone={tone}>{name}</Badge>
      {entry.stopped && <span class="badge stop">Stopped</span>}
      {Boolean(entry.lost) && <Badge tone="bad">{number(entry.lost ?? 0)} lost</Badge>}
      {entry.undo && <Badge>Undo</Badge>}
      {entry.pinned && <Badge>Pinned</Badge>}
      {entry.held && <Badge>Held</Badge>}
    </span>
  );
}
