import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TurnChange } from '../../../../shared/protocol/backups/machine.ts';
import { BackupFilter } from '../../../../shared/protocol/backups/timeline.ts';
import { backupTime } from '../../../../shared/protocol/ids.ts';
import { request } from '../api.ts';
import { moment } from '../format.ts';
import { useLoad } from '../load.ts';
import { href, place } from '../place.ts';
import { viewer } from '../session/state.ts';
import { Command } from '../ui/command.tsx';
import { Card, Empty, LongText, Notice, Page } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loaded.tsx';
import { Entries, useEntries } from './entries.tsx';
import { readingFlags } from './flags.ts';
import { Items } from './items.tsx';
import { UndoHere } from './undo.tsx';

const PRIVATE = 'The prompt stays on the machine where it was typed. `unregret list` shows it there.';
const REWIND =
  'Rewind takes back this turn and every later one in its project. It keeps your own work, and is itself backed up.';

/** One prompt and its calls. The address's `member` and `session` only pick an index. */
export function TurnPage({ given }: { given: string }): JSX.Element {
  const { member, session, rewind } = place.value.query;
  const [round, setRound] = useState(0);
  const list = useEntries(BackupFilter.safeParse({ turn: given.toLowerCase(), member, session }).data, round);
  const [newest] = list.value?.items ?? [];
  const none = (
    <Empty icon="search" title="No backup is of that turn">
      <a href={href('')}>Go to the timeline</a>
    </Empty>
  );
  const calls = (
    <PagedList list={list} empty={none}>
      {(entries) => <Entries entries={entries} />}
    </PagedList>
  );
  if (!newest?.turn) {
    return (
      <Page title="Turn">
        <div class="card">{calls}</div>
      </Page>
    );
  }
  const { turn: id, prompt } = newest;
  const { machine } = viewer();
  return (
    <Page title="Turn" about={`${id}, ${moment(new Date(backupTime(id)).toISOString())}`}>
      {prompt ? (
        <div class="card padded row">
          <LongText text={prompt} />
        </div>
      ) : (
        !machine && <Notice tone="plain">{PRIVATE}</Notice>
      )}
      <Card title="Go back to before this prompt" about={REWIND}>
        <div class="padded stack">
          <Command text={`unregret rewind --to ${id}${readingFlags(newest)}`} />
          {machine && (
            <UndoHere
              id={id}
              ways={['rewind']}
              start={rewind ? 'rewind' : undefined}
              onChange={() => setRound(round + 1)}
            />
          )}
        </div>
      </Card>
      {machine && <NetChange id={id} round={round} />}
      <Card title="Calls">{calls}</Card>
    </Page>
  );
}

function NetChange({ id, round }: { id: string; round: number }): JSX.Element {
  const [reach, setReach] = useState(false);
  const load = useLoad(
    (signal) => request<TurnChange>('POST', `machine/turns/${id}/change`, { body: { reach }, signal }),
    `${reach} ${round}`,
  );
  return (
    <Card title="Net change" about={load.value?.summary}>
      <div class="padded stack">
        <Loaded load={load}>
          {({ takenBack, change }) =>
            takenBack ? (
              <p class="quiet">This turn is taken back.</p>
            ) : !change ? (
              <div class="row">
                <button type="button" onClick={() => setReach(true)}>
                  Show the diff
                </button>
                <span class="quiet">It reads the servers and databases that the turn changed.</span>
              </div>
            ) : change.items.length > 0 ? (
              <Items {...change} asChanges />
            ) : (
              <p class="quiet">In all, the turn changed nothing that was saved.</p>
            )
          }
        </Loaded>
      </div>
    </Card>
  );
}
