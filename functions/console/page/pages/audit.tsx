import type { JSX } from 'preact';
import { AuditAction, AuditDetails, type AuditEvent, AuditQuery } from '../../../../shared/protocol/access/audit.ts';
import type { Page as PageOf } from '../../../../shared/protocol/paging.ts';
import { everything, type Options, request } from '../api.ts';
import { toCsv } from '../csv.ts';
import { count, moment, period } from '../format.ts';
import { useAction, usePaged } from '../load.ts';
import { href, place } from '../place.ts';
import { useStore } from '../store.ts';
import { ChoiceFilter, DayFilter, Faults, faultsOf, TextFilter } from '../ui/filter.tsx';
import { Badge, Empty, Page } from '../ui/layout.tsx';
import { PagedList, Problem } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { announce } from '../ui/toast.tsx';

const ACTIONS = [...new Set(AuditAction.options.flatMap((action) => [action.replace(/\..*/, ''), action]).sort())].map(
  (action): [string, string] => [action, action.includes('.') ? action : `${action}.*`],
);
const DETAILS = Object.keys(AuditDetails.shape) as (keyof AuditDetails)[];
const TAKES_AWAY = /^purge|\.(revoke|clear|remove)$/;

export function Audit(): JSX.Element {
  const { query } = useStore(place);
  const filter = { action: query.action, member: query.member, about: query.about, ...period(query) };
  const faults = faultsOf(AuditQuery, filter, query);
  const action = useAction();
  const exportAll = async (): Promise<void> => download(await everything<AuditEvent>('audit', { query: filter }));
  const button = (
    <button type="button" disabled={faults.length > 0} aria-busy={action.busy} onClick={action.on(exportAll)}>
      Export CSV
    </button>
  );
  return (
    <Page
      title="Audit log"
      about="Who did what. Nobody can change or delete an event through the service."
      actions={button}
    >
      <search class="filters">
        <ChoiceFilter name="action" label="Action" options={ACTIONS} />
        <TextFilter name="member" label="Member" />
        <TextFilter name="about" label="About" placeholder="Any id" />
        <DayFilter name="from" label="From" />
        <DayFilter name="to" label="To" />
      </search>
      <Problem failure={action.failure} />
      {faults.length > 0 ? <Faults faults={faults} /> : <Events filter={filter} />}
    </Page>
  );
}

function Events({ filter }: { filter: Options['query'] }): JSX.Element {
  const list = usePaged(
    (cursor, limit, signal) =>
      request<PageOf<AuditEvent>>('GET', 'audit', { query: { ...filter, cursor, limit }, signal }),
    JSON.stringify(filter),
  );
  const empty = (
    <Empty icon="search" title="No event matches">
      <a href={href('audit')}>Clear the filters</a>
    </Empty>
  );
  return (
    <div class="card">
      <PagedList list={list} empty={empty}>
        {(events) => (
          <Table label="Events" columns={['Time', 'Action', 'By', 'Details']}>
            <tbody>
              {events.map((event) => (
                <Row key={event.id} {...event} />
              ))}
            </tbody>
          </Table>
        )}
      </PagedList>
    </div>
  );
}

function Row({ time, action, by, details }: AuditEvent): JSX.Element {
  const { backup, until } = details;
  const shown = { ...details, ...(until && { until: moment(until) }) };
  return (
    <tr>
      <td class="quiet tight">{moment(time)}</td>
      <td class="tight">
        <Badge tone={TAKES_AWAY.test(action) ? 'warn' : 'plain'}>{action}</Badge>
      </td>
      <td class="tight">{by}</td>
      <td class="wide">
        <div class="details">
          {Object.entries(shown).map(([name, value]) => (
            <span key={name}>
              <span class="quiet">{name}</span>{' '}
              {name === 'backup' ? <a href={href(`backups/${backup}`)}>{backup}</a> : [value].flat().join(', ')}
            </span>
          ))}
        </div>
      </td>
    </tr>
  );
}

function download(events: AuditEvent[]): void {
  const rows = events.map(({ id, time, action, by, token = '', details }) => [
    ...[id, time, action, by, token],
    ...DETAILS.map((name) => [details[name] ?? ''].flat().join(' ')),
  ]);
  const csv = toCsv([['id', 'time', 'action', 'by', 'with_token', ...DETAILS], ...rows]);
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
  link.download = `unregret-audit-${new Date().toISOString().slice(0, 10)}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  announce(`Exported ${count(events.length, 'event')}.`);
}
