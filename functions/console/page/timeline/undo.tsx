import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { UndoPreview, UndoResult } from '../../../../shared/protocol/backups/machine.ts';
import { type Failure, request } from '../api.ts';
import { count, number } from '../format.ts';
import { useAction, useLoad } from '../load.ts';
import { href } from '../place.ts';
import { Check } from '../ui/field.tsx';
import { Notice, Prose } from '../ui/layout.tsx';
import { Loaded, Problem } from '../ui/loaded.tsx';
import { Items } from './items.tsx';

/** What a person can do about the items that ended with each status. */
const NEXT_STEPS: Record<string, string> = {
  conflict: 'A conflict holds later work, and was left as it is. Preview again to compare it, or to overwrite it.',
  kept: 'A kept item may hold work that the agent did not do. Preview again to see why it was kept.',
  failed: 'A failed item has its cause beside it. Mend that, and preview again.',
  unreadable: 'An unreadable item has its cause beside it. Mend that, and preview again.',
  manual: 'A manual item has to be put back by hand, as its note says, or by the command above on a terminal.',
  lost: 'A lost item was not saved. For a file, `unregret log PATH` finds any older version.',
};

type Stage = 'idle' | 'preview' | 'unanswered' | UndoResult;

interface Props {
  id: string;
  /** Called when something may have been written. */
  onChange(): void;
}

/** Local mode's undo. A preview reads the live state, perhaps through sudo or ssh, so it waits to be asked for. */
export function UndoHere({ id, onChange }: Props): JSX.Element {
  const [stage, setStage] = useState<Stage>('idle');
  const preview = (name: string): JSX.Element => (
    <div>
      <button type="button" class="primary" onClick={() => setStage('preview')}>
        {name}
      </button>
    </div>
  );
  const end = (outcome: Stage): void => {
    setStage(outcome);
    onChange();
  };
  if (stage === 'idle') return preview('Preview undo');
  if (stage === 'preview') return <Preview id={id} onEnd={end} />;
  if (stage !== 'unanswered') return <Result result={stage} again={preview('Preview again')} />;
  return (
    <>
      <Notice tone="bad">
        No answer came, so the undo may have run, wholly or in part. Check that `unregret console` still runs, and
        preview again: that shows what is left to do, and changes nothing.
      </Notice>
      {preview('Preview again')}
    </>
  );
}

function Preview({ id, onEnd }: { id: string; onEnd(outcome: Stage): void }): JSX.Element {
  const [force, setForce] = useState(false);
  const [unsure, setUnsure] = useState(false);
  const load = useLoad(
    (signal) => request<UndoPreview>('POST', `machine/backups/${id}/preview`, { body: { force }, signal }),
    String(force),
  );
  const action = useAction();
  const undo = (digest: string): Promise<void> =>
    request<UndoResult>('POST', `machine/backups/${id}/undo`, { body: { digest, force, unsure } }).then(
      onEnd,
      (failure: Failure) => {
        if (failure.code === 'unreachable') return onEnd('unanswered');
        load.reload();
        throw failure;
      },
    );
  const counts = load.value?.counts ?? {};
  const agreed = (counts.ready ?? 0) + (unsure ? (counts.unsure ?? 0) : 0);
  return (
    <>
      <p class="quiet">This is a preview, from what is there now to what undo would write.</p>
      {Boolean(counts.unsure) && (
        <Check label="Also revert the items that may hold later work" value={unsure} onChange={setUnsure} />
      )}
      {Boolean(counts.conflict || force) && (
        <Check label="Overwrite conflicts, and the later work in them" value={force} onChange={setForce} />
      )}
      <Problem failure={action.failure} />
      {Boolean(load.value?.items.length) && (
        <div>
          <button
            type="button"
            class={force ? 'danger' : 'primary'}
            disabled={agreed === 0 || load.busy}
            aria-busy={action.busy}
            onClick={action.on(() => undo(load.value?.digest ?? ''))}
          >
            Undo {count(agreed, 'item')}
          </button>
        </div>
      )}
      <Loaded load={load}>
        {(preview) =>
          preview.items.length > 0 ? (
            <Items {...preview} />
          ) : (
            <Notice tone="plain">Nothing that was saved differs now.</Notice>
          )
        }
      </Loaded>
    </>
  );
}

function Result({ result, again }: { result: UndoResult; again: JSX.Element }): JSX.Element {
  const tally = Object.entries(result.counts).map(([status, items]) => `${number(items)} ${status}`);
  const steps = Object.entries(NEXT_STEPS).filter(([status]) => result.counts[status]);
  return (
    <>
      <Notice tone={result.ok ? 'good' : 'warn'}>
        <span>
          {result.ok ? 'Undone, and checked by reading again' : 'Not everything was undone'}: {tally.join(', ')}.
        </span>
        {result.undo && <a href={href(`backups/${result.undo}`)}>Take this undo back</a>}
      </Notice>
      {steps.map(([status, step]) => (
        <p key={status}>
          <Prose text={step} />
        </p>
      ))}
      {steps.length > 0 && again}
      <Items {...result} />
    </>
  );
}
