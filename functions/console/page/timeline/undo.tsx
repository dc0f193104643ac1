import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { UndoPreview, UndoResult } from '../../../../shared/protocol/backups/machine.ts';
import { type Failure, request } from '../api.ts';
import { count, moment, number } from '../format.ts';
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

const WAYS = {
  undo: { ask: 'Preview undo', verb: 'Undo', done: 'Undone' },
  rewind: { ask: 'Rewind to here', verb: 'Rewind', done: 'Rewound' },
};
type Way = keyof typeof WAYS;
type Outcome = UndoResult | 'unanswered';
const MOST_TURNS = 8;

interface Props {
  /** A backup's or, for a rewind, a turn's. */
  id: string;
  ways: Way[];
  /** The preview to open with. */
  start?: Way;
  /** Called when something may have been written. */
  onChange(): void;
}

/** Local mode's undo and rewind. A preview reads the live state, perhaps through sudo or ssh, so it waits to be asked for. */
export function UndoHere({ id, ways, start, onChange }: Props): JSX.Element {
  const [way, setWay] = useState(start);
  const [outcome, setOutcome] = useState<Outcome>();
  if (!way) {
    return (
      <div class="row">
        {ways.map((one, at) => (
          <button key={one} type="button" class={at === 0 ? 'primary' : undefined} onClick={() => setWay(one)}>
            {WAYS[one].ask}
          </button>
        ))}
      </div>
    );
  }
  const end = (ending: Outcome): void => {
    setOutcome(ending);
    onChange();
  };
  if (!outcome) return <Preview id={id} way={way} onEnd={end} onCancel={() => setWay(undefined)} />;
  const again = (
    <div>
      <button type="button" class="primary" onClick={() => setOutcome(undefined)}>
        Preview again
      </button>
    </div>
  );
  if (outcome !== 'unanswered') return <Result result={outcome} way={way} again={again} />;
  return (
    <>
      <Notice tone="bad">
        {`No answer came, so the ${way} may have run, wholly or in part. Check that \`unregret console\` still runs, and preview again: that shows what is left to do, and changes nothing.`}
      </Notice>
      {again}
    </>
  );
}

interface PreviewProps {
  id: string;
  way: Way;
  onEnd(outcome: Outcome): void;
  onCancel(): void;
}

function Preview({ id, way, onEnd, onCancel }: PreviewProps): JSX.Element {
  const rewind = way === 'rewind';
  const [force, setForce] = useState(false);
  const [unsure, setUnsure] = useState(false);
  const load = useLoad(
    (signal) => request<UndoPreview>('POST', `machine/backups/${id}/preview`, { body: { force, rewind }, signal }),
    String(force),
  );
  const action = useAction();
  const undo = (digest: string): Promise<void> =>
    request<UndoResult>('POST', `machine/backups/${id}/undo`, { body: { digest, force, unsure, rewind } }).then(
      onEnd,
      (failure: Failure) => {
        if (failure.code === 'unreachable') return onEnd('unanswered');
        load.reload();
        throw failure;
      },
    );
  const { counts = {}, turns = [], gaps = [] } = load.value ?? {};
  const agreed = (counts.ready ?? 0) + (unsure ? (counts.unsure ?? 0) : 0);
  return (
    <>
      <p class="quiet">This is a preview, from what is there now to what {way} would write.</p>
      {turns.length > 0 && (
        <ul class="lines boxed" aria-label="Turns that are taken back">
          {turns.length > MOST_TURNS && <li class="quiet">{count(turns.length - MOST_TURNS, 'later turn')}</li>}
          {turns.slice(-MOST_TURNS).map((turn) => (
            <li key={turn.id} class="row top">
              <span class="quiet">{moment(turn.startedAt)}</span>
              <span class="grow">{printable(turn.title)}</span>
            </li>
          ))}
        </ul>
      )}
      {rewind && gaps.length > 0 && (
        <details>
          <summary>{count(gaps.length, 'thing')} may be missing from the backups</summary>
          <ul class="lines">
            {gaps.map((gap) => (
              <li key={gap}>{printable(gap)}</li>
            ))}
          </ul>
        </details>
      )}
      {Boolean(counts.unsure) && (
        <Check label="Also revert the items that may hold later work" value={unsure} onChange={setUnsure} />
      )}
      {Boolean(counts.conflict || force) && (
        <Check label="Overwrite conflicts, and the later work in them" value={force} onChange={setForce} />
      )}
      <Problem failure={action.failure} />
      <div class="row">
        {Boolean(load.value?.items.length) && (
          <button
            type="button"
            class={force ? 'danger' : 'primary'}
            disabled={agreed === 0 || load.busy}
            aria-busy={action.busy}
            onClick={action.on(() => undo(load.value?.digest ?? ''))}
          >
            {WAYS[way].verb} {count(agreed, 'item')}
          </button>
        )}
        <button type="button" disabled={action.busy} onClick={onCancel}>
          Cancel
        </button>
      </div>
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

function Result({ result, way, again }: { result: UndoResult; way: Way; again: JSX.Element }): JSX.Element {
  const tally = Object.entries(result.counts).map(([status, items]) => `${number(items)} ${status}`);
  const steps = Object.entries(NEXT_STEPS).filter(([status]) => result.counts[status]);
  return (
    <>
      <Notice tone={result.ok ? 'good' : 'warn'}>
        <span>
          {result.ok ? `${WAYS[way].done}, and checked by reading again` : 'Not everything was undone'}:{' '}
          {tally.join(', ')}.
        </span>
        {result.undo && <a href={href(`backups/${result.undo}`)}>Take this {way} back</a>}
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
