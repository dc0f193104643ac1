import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import { Tag } from '../../../../shared/protocol/backups/backup.ts';
import { type Hold, type HoldScope, NewHold } from '../../../../shared/protocol/backups/retention.ts';
import { BackupId, Member } from '../../../../shared/protocol/ids.ts';
import { everything, request } from '../api.ts';
import { capital, date, moment } from '../format.ts';
import { useLoad } from '../load.ts';
import { href, place, refine } from '../place.ts';
import { Entries, useEntries } from '../timeline/entries.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Choice, TextField } from '../ui/field.tsx';
import { Badge, Card, Empty, Page } from '../ui/layout.tsx';
import { Loaded, PagedList } from '../ui/loaded.tsx';
import { Table } from '../ui/table.tsx';
import { announce } from '../ui/toast.tsx';

const SCOPES = { member: 'A member', project: 'A project', backup: 'One backup', org: 'The whole organisation' };
const NAMED = {
  member: { label: 'Member', schema: Member },
  project: { label: 'Project', schema: Tag },
  backup: { label: "Backup's id", schema: BackupId },
};

export function Holds(): JSX.Element {
  const { backup } = place.value.query;
  const [placing, setPlacing] = useState(backup !== undefined);
  const [chosen, choose] = useState<Hold>();
  const [round, setRound] = useState(0);
  const holds = useLoad((signal) => everything<Hold>('holds', { signal }));
  const pinned = useEntries({ only: 'pinned' }, round);
  const close = (): void => {
    setPlacing(false);
    choose(undefined);
    refine({ backup: undefined });
  };
  const done = (message: string): void => {
    close();
    announce(message);
    holds.reload();
    setRound(round + 1);
  };
  const add = (
    <button type="button" class="primary" onClick={() => setPlacing(true)}>
      Place a hold
    </button>
  );
  const noPins = (
    <Empty icon="pin" title="No backup is pinned">
      <p>
        Open one from the <a href={href('')}>timeline</a>, and choose Pin.
      </p>
    </Empty>
  );
  return (
    <Page title="Pins and holds" about="Both keep backups from expiring, and from being purged." actions={add}>
      <Card title="Legal holds">
        <Loaded load={holds}>{(all) => <List holds={all} onRelease={choose} />}</Loaded>
      </Card>
      <Card title="Pinned backups">
        <PagedList list={pinned} empty={noPins}>
          {(entries) => <Entries entries={entries} />}
        </PagedList>
      </Card>
      {placing && <NewHoldDialog backup={backup} onPlaced={() => done('The hold is placed.')} onClose={close} />}
      {chosen && (
        <Confirm
          title="Release this hold?"
          verb="Release hold"
          danger
          run={() => request('DELETE', `holds/${chosen.id}`).then(() => done('The hold is released.'))}
          onClose={close}
        >
          <p>It covers: {covered(chosen.scope)}.</p>
          <p>Those backups can be purged at once. Any that are past their period expire after the policy's delay.</p>
        </Confirm>
      )}
    </Page>
  );
}

function covered(scope: HoldScope): string {
  const [[kind, name]] = Object.entries(scope) as [[string, string]];
  return kind === 'org' ? SCOPES.org : `${capital(kind)} ${printable(name)}`;
}

function List({ holds, onRelease }: { holds: Hold[]; onRelease(hold: Hold): void }): JSX.Element {
  if (holds.length === 0) {
    return (
      <Empty icon="lock" title="No hold is in force">
        <p>Place one to keep all of a member's or a project's backups, those yet to come too.</p>
      </Empty>
    );
  }
  return (
    <Table label="Holds" columns={['Covers', 'Reason', 'Placed by', 'Placed', 'Action>']}>
      <tbody>
        {holds.map((hold) => (
          <tr key={hold.id}>
            <td class="wrap">{covered(hold.scope)}</td>
            <td class="wrap">{printable(hold.reason ?? '–')}</td>
            <td class="wrap">{hold.placedBy}</td>
            <td class="tight">{date(hold.placedAt)}</td>
            <td class="right">
              {hold.endsAt ? (
                <Badge>Released, ends {moment(hold.endsAt)}</Badge>
              ) : (
                <button
                  type="button"
                  class="small"
                  aria-label={`Release: ${covered(hold.scope)}`}
                  onClick={() => onRelease(hold)}
                >
                  Release
                </button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function NewHoldDialog({
  backup,
  onPlaced,
  onClose,
}: {
  backup?: string;
  onPlaced(): void;
  onClose(): void;
}): JSX.Element {
  const [kind, setKind] = useState<keyof typeof SCOPES>(backup ? 'backup' : 'member');
  const [name, setName] = useState(backup ?? '');
  const [reason, setReason] = useState('');
  const [tried, setTried] = useState(false);
  const named = kind === 'org' ? undefined : NAMED[kind];
  const [nameError, reasonError] = [named?.schema.safeParse(name.trim()), NewHold.shape.reason.safeParse(reason)].map(
    (result) => result?.error && `${capital(result.error.issues[0]?.message ?? '')}.`,
  );
  const placeHold = async (): Promise<void> => {
    setTried(true);
    if (nameError || reasonError) return;
    await request('POST', 'holds', {
      body: { scope: { [kind]: named ? name.trim() : true }, reason: reason || undefined },
    });
    onPlaced();
  };
  return (
    <Confirm title="Place a hold" verb="Place hold" run={placeHold} onClose={onClose}>
      <Choice
        label="It covers"
        value={kind}
        options={Object.entries(SCOPES)}
        onChange={(value) => setKind(value as typeof kind)}
      />
      {named && (
        <TextField
          label={named.label}
          hint="Exactly as the timeline has it."
          value={name}
          error={tried ? nameError : undefined}
          onChange={setName}
        />
      )}
      <TextField
        label="Reason"
        hint="Optional, such as a case number. It is stored in the clear."
        value={reason}
        error={reasonError}
        onChange={setReason}
      />
    </Confirm>
  );
}
