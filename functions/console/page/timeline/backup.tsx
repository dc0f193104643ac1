import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { Backup } from '../../../../shared/protocol/backups/backup.ts';
import type { Lock, OpenedBackup } from '../../../../shared/protocol/backups/timeline.ts';
import { request } from '../api.ts';
import { count, date, dollars, moment, size } from '../format.ts';
import { useAction, useLoad } from '../load.ts';
import { href } from '../place.ts';
import { viewer } from '../session/state.ts';
import { Command } from '../ui/command.tsx';
import { Card, LongText, Notice, Page, Prose } from '../ui/layout.tsx';
import { Loaded, Problem } from '../ui/loaded.tsx';
import { announce } from '../ui/toast.tsx';
import { Gaps, Steps } from './contents.tsx';
import { Badges, turnHref } from './entries.tsx';
import { readingFlags } from './flags.ts';
import { UndoHere } from './undo.tsx';

const LOCKS: Record<Lock, string> = {
  custody: 'Only the recovery kit, or the machine that made it, opens this backup. The service has no key to it.',
  privacy: "The organisation's policy keeps calls on their machines, so the service does not open this backup.",
  damaged: 'A part of this backup cannot be read. `unregret verify` tells what is lost.',
};

export function BackupPage({ id }: { id: string }): JSX.Element {
  const load = useLoad((signal) => request<OpenedBackup>('POST', `backups/${id}/open`, { signal }));
  // Local updates to the loaded backup. Opening it again would add a second event to the audit log.
  const [kept, setKept] = useState<Partial<OpenedBackup>>({});
  const backup = load.value && { ...load.value, ...kept };
  const action = useAction();
  const togglePin = async (): Promise<void> => {
    const { pinned, expiresAt } = await request<Backup>(backup?.pinned ? 'DELETE' : 'PUT', `backups/${id}/pin`);
    setKept({ pinned, expiresAt });
    announce(pinned ? 'Pinned. It is kept until the pin is removed.' : 'The pin is removed.');
  };
  const actions = backup && viewer().role === 'admin' && (
    <>
      <a class="button" href={href('audit', { about: id })}>
        Who opened it
      </a>
      <a class="button" href={href('holds', { backup: id })}>
        Place a hold
      </a>
      <button type="button" aria-busy={action.busy} onClick={action.on(togglePin)}>
        {backup.pinned ? 'Unpin' : 'Pin'}
      </button>
    </>
  );
  return (
    <Page title="Backup" about={id} actions={actions}>
      <Problem failure={action.failure} />
      <Loaded load={{ ...load, value: backup }}>{(shown) => <Opened backup={shown} reload={load.reload} />}</Loaded>
    </Page>
  );
}

function Opened({ backup, reload }: { backup: OpenedBackup; reload(): void }): JSX.Element {
  const { id, locked, contents, undoneBy } = backup;
  const flags = readingFlags(backup);
  const undoable = !contents?.plain;
  return (
    <>
      <div class="card padded stack">
        <div class="row apart top">
          <LongText text={contents?.call ?? backup.title ?? 'The call is locked'} />
          <Badges entry={backup} />
        </div>
        {backup.title?.endsWith('…') && !contents?.call && (
          <p class="quiet small">
            <Prose text={`\`unregret show ${id}${flags} --json\` has the whole call.`} />
          </p>
        )}
        <Facts backup={backup} />
      </div>
      {undoneBy && (
        <Notice tone="plain">
          <span>This call was taken back.</span>
          <a href={href(`backups/${undoneBy}`)}>See that undo</a>
        </Notice>
      )}
      {backup.stopped && (
        <Notice tone="bad">
          The hook denied this call, or asked a person about it, because not all that it destroys could be saved.
        </Notice>
      )}
      {Boolean(contents?.lost.length) && (
        <Notice tone="bad">
          Not saved, so undo cannot bring it back: {printable(contents?.lost.join('; ') ?? '')}.
        </Notice>
      )}
      {locked && <Notice tone={locked === 'damaged' ? 'bad' : 'plain'}>{LOCKS[locked]}</Notice>}
      {backup.kinds.length > 0 && (
        <Card
          title="Get it back"
          about={
            undoable
              ? 'Undo shows a preview first, keeps later work, and is itself backed up.'
              : "It holds commands' output, which this writes to a folder."
          }
        >
          <div class="padded stack">
            <Command text={undoable ? `unregret undo ${id}${flags}` : `unregret export ${id} ${id}${flags}`} />
            {viewer().machine && undoable && (
              <UndoHere id={id} ways={backup.undo ? ['undo'] : ['undo', 'rewind']} onChange={reload} />
            )}
          </div>
        </Card>
      )}
      <Gaps backup={backup} />
      {contents ? (
        <Steps steps={contents.steps} show={`unregret show ${id}${flags}`} />
      ) : (
        <Card
          title="What was saved"
          about={`${locked ? 'It cannot be listed here' : 'It is too large to list here'}. This command lists it.`}
        >
          <div class="padded">
            <Command text={`unregret show ${id}${flags}`} />
          </div>
        </Card>
      )}
    </>
  );
}

function Facts({ backup }: { backup: OpenedBackup }): JSX.Element {
  const { member, project, session, harness, model, expiresAt, contents } = backup;
  const facts: Record<string, ComponentChildren> = {
    When: moment(backup.capturedAt),
    Member: <a href={href('', { member })}>{member}</a>,
    Project: project && <a href={href('', { project })}>{printable(project)}</a>,
    Session: session && <a href={href('', { member, session })}>{printable(session)}</a>,
    Prompt: backup.turn && !backup.undo && (
      <a href={turnHref(backup)}>{printable(backup.prompt?.slice(0, 80) ?? backup.turn)}</a>
    ),
    Agent: harness && printable(harness),
    Folder: contents && printable(contents.cwd),
    Saved: `${count(backup.items, 'item')}, ${size(backup.bytes)}`,
    'Kept until': expiresAt ? date(expiresAt) : `Its ${backup.held ? 'hold' : 'pin'} is lifted`,
    Model: model?.requests ? `${count(model.tokens, 'token')}, ${dollars(model.microdollars)}` : undefined,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
