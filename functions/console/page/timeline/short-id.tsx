import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import { BackupFilter } from '../../../../shared/protocol/backups/timeline.ts';
import { BackupId } from '../../../../shared/protocol/ids.ts';
import { href } from '../place.ts';
import { Empty, Page } from '../ui/layout.tsx';
import { PagedList } from '../ui/loaded.tsx';
import { BackupPage } from './backup.tsx';
import { Entries, useEntries } from './entries.tsx';

/** The backup that an address names. Like the commands, it takes the start or the end of an id, in either case. */
export function BackupAt({ given }: { given: string }): JSX.Element {
  const id = given.replace(/^(%20)+|(%20)+$/g, '').toLowerCase();
  return BackupId.safeParse(id).success ? <BackupPage id={id} /> : <Candidates id={id} />;
}

function Candidates({ id }: { id: string }): JSX.Element {
  const list = useEntries(BackupFilter.safeParse({ id }).data);
  const { items = [], cursor } = list.value ?? {};
  const only = items.length === 1 && !cursor ? items[0]?.id : undefined;
  useEffect(() => void (only && location.replace(href(`backups/${only}`))), [only]);
  const none = (
    <Empty icon="search" title="No backup has that id">
      <p>
        Give four or more characters from the start or the end of an id, or look in the <a href={href('')}>timeline</a>.
      </p>
    </Empty>
  );
  return (
    <Page title="Which backup?" about={`Those whose ids start or end with ${printable(id.slice(0, 40))}.`}>
      <div class="card">
        <PagedList list={list} empty={none}>
          {(entries) => <Entries entries={entries} />}
        </PagedList>
      </div>
    </Page>
  );
}
