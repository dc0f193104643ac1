import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import type {
  MachineItem,
  MachineItems,
  UndoPreview,
  UndoResult,
} from '../../../../shared/protocol/backups/machine.ts';
import { type Failure, request } from '../api.ts';
import { count, number } from '../format.ts';
import { useAction, useLoad } from '../load.ts';
import { href } from '../place.ts';
import { Check } from '../ui/field.tsx';
import { Badge, Notice, type Tone } from '../ui/layout.tsx';
import { Loaded, Problem } from '../ui/loaded.tsx';

const TONES: Record<string, Tone> = {
  ready: 'good',
  exact: 'good',
  merged: 'good',
  recreated: 'good',
  unsure: 'warn',
  manual: 'warn',
  conflict: 'bad',
  failed: 'bad',
  lost: 'bad',
  unreadable: 'bad',
};
const OPEN_DIFFS = 5;

/** Local mode's undo. A preview reads the live state, perhaps through sudo or ssh, so it waits to be asked for. */
export function UndoHere({ id }: { id: string }): JSX.Element {
  const [asked, setAsked] = useState(false);
  const [result, setResult] = useState<UndoResult>();
  if (result) return <Result result={result} />;
  if (asked) return <Preview id={id} onDone={setResult} />;
  return (
    <div>
      <button type="button" class="primary" onClick={() => setAsked(true)}>
        Preview undo
      </button>
    </div>
  );
}

function Preview({ id, onDone }: { id: string; onDone(result: UndoResult): void }): JSX.Element {
  const [force, setForce] = useState(false);
  const [unsure, setUnsure] = useState(false);
  const load = useLoad(
    (signal) => request<UndoPreview>('POST', `machine/backups/${id}/preview`, { body: { force }, signal }),
    String(force),
  );
  const action = useAction();
  const undo = (digest: string): Promise<void> =>
    request<UndoResult>('POST', `machine/backups/${id}/undo`, { body: { digest, force, unsure } }).then(
      onDone,
      (failure: Failure) => {
        if (failure.code === 'precondition-failed') load.reload();
        throw failure;
      },
    );
  const counts = load.value?.counts ?? {};
  const agreed = (counts.ready ?? 0) + (unsure ? (counts.unsure ?? 0) : 0);
  return (
    <>
      <p class="quiet">This is a preview, from what is there now to what undo would write.</p>
      <Loaded load={load}>
        {(preview) =>
          preview.items.length > 0 ? (
            <Items {...preview} />
          ) : (
            <Notice tone="plain">Nothing that was saved differs now.</Notice>
          )
        }
      </Loaded>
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
    </>
  );
}

function Result({ result }: { result: UndoResult }): JSX.Element {
  const tally = Object.entries(result.counts).map(([status, items]) => `${number(items)} ${status}`);
  return (
    <>
      <Notice tone={result.ok ? 'good' : 'warn'}>
        <span>
          {result.ok ? 'Undone, and checked by reading again' : 'Not everything was undone'}: {tally.join(', ')}.
        </span>
        {result.undo && <a href={href(`backups/${result.undo}`)}>Take this undo back</a>}
      </Notice>
      <Items {...result} />
    </>
  );
}

function Items({ items, counts }: MachineItems): JSX.Element {
  const more = Object.values(counts).reduce((sum, some) => sum + some, 0) - (counts.done ?? 0) - items.length;
  const open = items.filter(({ diff }) => diff).slice(0, OPEN_DIFFS);
  return (
    <ul class="lines boxed" aria-label="Items">
      {items.map((item) => (
        <li key={item.kind + item.label}>
          {item.diff ? (
            <details open={open.includes(item)}>
              <summary class="row">
                <Label item={item} />
              </summary>
              <Diff text={item.diff} />
            </details>
          ) : (
            <div class="row">
              <Label item={item} />
            </div>
          )}
        </li>
      ))}
      {more > 0 && <li class="quiet">And {number(more)} more.</li>}
    </ul>
  );
}

function Label({ item: { status, action, label, note } }: { item: MachineItem }): JSX.Element {
  return (
    <>
      <Badge tone={TONES[status]}>{status === 'ready' ? action : status === 'unsure' ? `${action}?` : status}</Badge>
      <span class="mono grow">{printable(label)}</span>
      {note && <span class="quiet small">{printable(note)}</span>}
    </>
  );
}

function Diff({ text }: { text: string }): JSX.Element {
  const lines = text
    .replace(/^--- .*\n\+\+\+ .*\n/m, '')
    .replace(/\n$/, '')
    .split(/\r?\n/);
  const kinds: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'quiet' };
  return (
    <pre class="diff">
      {lines.map((line, at) => (
        <span key={at} class={kinds[line.charAt(0)]}>
          {`${printable(line)}\n`}
        </span>
      ))}
    </pre>
  );
}
