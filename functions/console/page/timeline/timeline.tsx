import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { TimelineQuery } from '../../../../shared/protocol/backups/timeline.ts';
import { backupTime } from '../../../../shared/protocol/ids.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { count, date, period } from '../format.ts';
import { href, place, refine } from '../place.ts';
import { viewer } from '../session/state.ts';
import { useStore } from '../store.ts';
import { Command } from '../ui/command.tsx';
import { Check } from '../ui/field.tsx';
import { ChoiceFilter, DayFilter, Faults, faultsOf, Tabs, TextFilter } from '../ui/filter.tsx';
import { Empty, Notice, Page, Prose } from '../ui/layout.tsx';
import { PagedList } from '../ui/loaded.tsx';
import { Entries, useEntries } from './entries.tsx';

const MOST_LINKS = 5;

export function Timeline(): JSX.Element {
  const { query } = useStore(place);
  const { text, member, project, session, tier, only, all } = query;
  const [round, setRound] = useState(0);
  const filter = { text, member, project, session, tier, only, kind: query.kind?.toLowerCase(), ...period(query) };
  const faults = faultsOf(TimelineQuery, filter, query);
  const list = useEntries(faults.length > 0 ? undefined : { ...filter, changed: !all }, round);
  const entries = list.value?.items ?? [];
  const filtered = Object.values(filter).some(Boolean);
  const everyone = viewer().role === 'admin' && !viewer().machine;
  useEffect(searchOnSlash, []);

  const refresh = (
    <button type="button" onClick={() => setRound(round + 1)}>
      Refresh
    </button>
  );
  return (
    <Page
      title="Timeline"
      about={`What ${everyone ? 'every agent' : 'your agents'} changed, and what was saved first.`}
      actions={refresh}
    >
      <search class="stack close">
        <div class="filters lead">
          <TextFilter
            name="text"
            label="Search"
            placeholder="A prompt, a command, a file that it changed, or a backup's id"
          />
          <Tabs
            name="only"
            label="Show"
            options={[
              ['', 'All'],
              ['gaps', 'With gaps'],
              ['stopped', 'Stopped'],
            ]}
          />
        </div>
        <div class="filters">
          {everyone && <TextFilter name="member" label="Member" known={entries.map((entry) => entry.member)} />}
          <TextFilter name="project" label="Project" known={entries.flatMap((entry) => entry.project ?? [])} />
          <TextFilter name="session" label="Session" known={entries.flatMap((entry) => entry.session ?? [])} />
          <TextFilter name="kind" label="Kind" known={entries.flatMap((entry) => entry.kinds)} />
          <ChoiceFilter name="tier" label="Method" options={Object.entries(TIER_NAMES)} />
          <DayFilter name="from" label="From" />
          <DayFilter name="to" label="To" />
        </div>
        <div class="row apart">
          <Check
            label="Include calls that changed nothing"
            value={Boolean(all)}
            onChange={(on) => refine({ all: on ? 'true' : '' })}
          />
          {filtered && <a href={href('')}>Clear filters</a>}
        </div>
      </search>
      {entries.some(({ locked }) => locked === 'custody' || locked === 'privacy') && (
        <Notice tone="plain">
          Custody or privacy keeps the locked calls from the service, so they cannot be shown or searched here.
          `unregret list` shows them.
        </Notice>
      )}
      <Unsearched ids={list.value?.unsearched ?? []} />
      <Faults faults={faults} />
      <div class="card" hidden={faults.length > 0}>
        <PagedList
          list={list}
          reached={(id) => date(new Date(backupTime(id)).toISOString())}
          empty={filtered ? <NoMatch /> : <NoBackups />}
        >
          {(items) => <Entries entries={items} byTurn />}
        </PagedList>
      </div>
    </Page>
  );
}

function Unsearched({ ids }: { ids: string[] }): JSX.Element | null {
  if (ids.length === 0) return null;
  const why =
    'A backup may be locked, too large, or have no list of changes. `unregret log PATH` looks on the machine.';
  return (
    <Notice tone="warn">
      <Prose text={`${count(ids.length, 'backup')} could not be searched in full, and may match too. ${why}`} />
      <span class="row mono">
        {ids.slice(0, MOST_LINKS).map((id) => (
          <a key={id} href={href(`backups/${id}`)}>
            {id}
          </a>
        ))}
        {ids.length > MOST_LINKS && '…'}
      </span>
    </Notice>
  );
}

function NoMatch(): JSX.Element {
  return (
    <Empty icon="search" title="No backup matches">
      <p>Each word must be in a call, or in the name of something that it changed.</p>
    </Empty>
  );
}

function NoBackups(): JSX.Element {
  return (
    <Empty icon="timeline" title="No call has changed anything yet">
      <p>Let an agent edit a file, and its backup appears here. If it does not, check that the hooks fire:</p>
      <Command text="unregret doctor" />
    </Empty>
  );
}

function searchOnSlash(): () => void {
  const pressed = (event: KeyboardEvent): void => {
    if (event.key !== '/' || (event.target as Element).closest('input, select, textarea, dialog')) return;
    event.preventDefault();
    document.querySelector<HTMLElement>('input[name=text]')?.focus();
  };
  addEventListener('keydown', pressed);
  return () => removeEventListener('keydown', pressed);
}
