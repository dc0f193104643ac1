import type { JSX } from 'preact';
import { type Group, grouped } from '../../../../shared/lists.ts';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { TimelineEntry, TimelinePage } from '../../../../shared/protocol/backups/timeline.ts';
import { backupTime } from '../../../../shared/protocol/ids.ts';
import { gapName } from '../../../../shared/protocol/planning/gap.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { request } from '../api.ts';
import { clock, longDate, number, size } from '../format.ts';
import { type Paged, usePaged } from '../load.ts';
import { href, type Query } from '../place.ts';
import { viewer } from '../session/state.ts';
import { Badge } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';

const LONGEST_HEADING = 300;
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

const COLUMNS = ['Time', 'Call', 'Kind', 'Method', 'Changed>', 'Size>', 'Coverage'];

/** Backups by day. `byTurn` puts each turn's calls together under its prompt, also where sessions ran side by side. */
export function Entries({ entries, byTurn }: { entries: TimelineEntry[]; byTurn?: boolean }): JSX.Element {
  const turnOf = ({ id, turn, undo }: TimelineEntry): string => (byTurn && !undo && turn) || id;
  const days = grouped(grouped(entries, turnOf), ([, [newest]]) => longDate(newest.capturedAt));
  return (
    <Table label="Backups" columns={COLUMNS}>
      {[...days].flatMap(([day, turns]) =>
        turns.map(([id, calls], at) => (
          <tbody key={id} class={id === calls[0].id ? undefined : 'turn'}>
            {at === 0 && (
              <tr>
                <th class="day" scope="rowgroup" colSpan={COLUMNS.length}>
                  {day}
                </th>
              </tr>
            )}
            {id !== calls[0].id && <TurnRow calls={calls} />}
            {calls.map((entry) => (
              <Row key={entry.id} entry={entry} />
            ))}
          </tbody>
        )),
      )}
    </Table>
  );
}

export function turnHref({ turn, member, session }: TimelineEntry, more: Query = {}): string {
  return href(`turns/${turn}`, { member, session, ...more });
}

function TurnRow({ calls }: { calls: Group<TimelineEntry> }): JSX.Element {
  const [newest] = calls;
  const began = clock(new Date(backupTime(newest.turn ?? newest.id)).toISOString());
  const prompt = newest.prompt ? printable(newest.prompt.slice(0, LONGEST_HEADING)) : `The prompt of ${began}`;
  return (
    <tr>
      <th class="prompt" scope="rowgroup" colSpan={COLUMNS.length}>
        <div class="prompt-line">
          <span class="quiet">{began}</span>
          <a class="prompt-text" href={turnHref(newest)}>
            {prompt}
          </a>
          {viewer().machine && calls.some(({ undoneBy }) => !undoneBy) && (
            <a class="button small" href={turnHref(newest, { rewind: 'preview' })}>
              Rewind to here
            </a>
          )}
        </div>
      </th>
    </tr>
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
        <a class={entry.undoneBy ? 'call undone' : 'call'} href={href(`backups/${id}`)}>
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
      {entry.undoneBy && <Badge>Undone</Badge>}
      {entry.partlyUndone && <Badge tone="warn">Partly undone</Badge>}
      {entry.undo && <Badge>Undo</Badge>}
      {entry.pinned && <Badge>Pinned</Badge>}
      {entry.held && <Badge>Held</Badge>}
    </span>
  );
}
