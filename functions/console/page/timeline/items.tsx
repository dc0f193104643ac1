import type { JSX } from 'preact';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { MachineItem, MachineItems } from '../../../../shared/protocol/backups/machine.ts';
import { number } from '../format.ts';
import { Badge, type Tone } from '../ui/layout.tsx';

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
/** What a call did, by what its undo would do. */
const CHANGES = { restore: ['bad', 'removed'], revert: ['warn', 'modified'], remove: ['good', 'created'] } as const;
const OPEN_DIFFS = 5;

/** The items of a preview or a result, each with its diff if it has one. `asChanges` words them as what the calls did. */
export function Items({ items, counts, asChanges }: MachineItems & { asChanges?: boolean }): JSX.Element {
  const more = Object.values(counts).reduce((sum, some) => sum + some, 0) - (counts.done ?? 0) - items.length;
  const open = items.filter(({ diff }) => diff).slice(0, OPEN_DIFFS);
  return (
    <ul class="lines boxed" aria-label="Items">
      {items.map((item) => (
        <li key={item.kind + item.label}>
          {item.diff ? (
            <details open={open.includes(item)}>
              <summary class="row">
                <Label item={item} asChange={asChanges} />
              </summary>
              <Diff text={item.diff} />
            </details>
          ) : (
            <div class="row">
              <Label item={item} asChange={asChanges} />
            </div>
          )}
        </li>
      ))}
      {more > 0 && <li class="quiet">And {number(more)} more.</li>}
    </ul>
  );
}

function Label({
  item: { status, action, label, note },
  asChange,
}: {
  item: MachineItem;
  asChange?: boolean;
}): JSX.Element {
  const planned = status === 'ready' ? action : status === 'unsure' ? `${action}?` : status;
  const [tone, word] = asChange && status === 'ready' ? CHANGES[action] : [TONES[status], planned];
  return (
    <>
      <Badge tone={tone}>{word}</Badge>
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
