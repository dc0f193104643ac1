import type { JSX } from 'preact';
import { printable } from '../../../../shared/privacy/printable.ts';
import type { OpenedBackup, ShownStep } from '../../../../shared/protocol/backups/timeline.ts';
import { GAP_CODES, gapName } from '../../../../shared/protocol/planning/gap.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { count, number, size } from '../format.ts';
import { Badge, Card, Prose } from '../ui/layout.tsx';
import { Table } from '../ui/table.tsx';

const EVENTS = { removed: 'bad', modified: 'warn', created: 'good', saved: 'plain' } as const;
const MOST_GAPS = 50;

/** A locked backup's gaps are known by their codes alone. */
export function Gaps({ backup }: { backup: OpenedBackup }): JSX.Element | null {
  const gaps =
    backup.contents?.gaps ??
    backup.gaps.map((code) => ({
      code,
      message: Object.hasOwn(GAP_CODES, code) ? GAP_CODES[code] : '',
      blocking: false,
    }));
  if (gaps.length === 0) return null;
  return (
    <Card title="Not in the backup">
      <ul class="lines">
        {gaps.slice(0, MOST_GAPS).map(({ code, message, blocking }, at) => (
          <li key={at} class="row top">
            <Badge tone={blocking ? 'bad' : 'warn'}>{gapName(code)}</Badge>
            <span class="grow">{printable(message)}</span>
          </li>
        ))}
        {gaps.length > MOST_GAPS && <li class="quiet">And {number(gaps.length - MOST_GAPS)} more.</li>}
      </ul>
    </Card>
  );
}

export function Steps({ steps, show }: { steps: ShownStep[]; show: string }): JSX.Element {
  return (
    <>
      {steps.map((step, at) => (
        <Step
          key={at}
          step={step}
          name={steps.length > 1 ? `What was saved, ${at + 1} of ${steps.length}` : 'What was saved'}
          show={show}
        />
      ))}
    </>
  );
}

function Step({ step, name, show }: { step: ShownStep; name: string; show: string }): JSX.Element {
  const { kind, tier, items, changed } = step;
  const more = (changed ?? step.count) - items.length;
  const about = `${count(step.count, 'item')}${step.bytes > 0 ? `, ${size(step.bytes)}` : ''}: ${printable(step.reason)}.`;
  const badges = (
    <span class="badges">
      <Badge>{kind}</Badge>
      <Badge>{TIER_NAMES[tier]}</Badge>
    </span>
  );
  return (
    <Card title={name} about={about} actions={badges}>
      {items.length > 0 && (
        <Table label={name} columns={[changed === undefined ? 'State' : 'The call', 'Item', 'Size before>']}>
          <tbody>
            {items.map((item) => (
              <tr key={item.key}>
                <td class="tight">
                  <Badge tone={EVENTS[item.event]}>{item.event}</Badge>
                </td>
                <td class="wide mono">{printable(item.key)}</td>
                <td class="right">{item.size === undefined ? '' : size(item.size)}</td>
              </tr>
            ))}
          </tbody>
        </Table>
      )}
      {(more > 0 || items.length === 0) && (
        <p class="foot quiet small">
          <Prose
            text={
              more > 0
                ? `\`${show} --json\` lists ${number(more)} more.`
                : changed === 0
                  ? 'The call changed none of it.'
                  : 'There was nothing to save.'
            }
          />
        </p>
      )}
    </Card>
  );
}
