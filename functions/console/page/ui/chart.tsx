import type { JSX } from 'preact';
import { utcDay } from '../format.ts';
import { Table } from './table.tsx';

export interface Series {
  name: string;
  /** A class that sets the colour. */
  colour: string;
  /** The series' value on each day. */
  values: number[];
}

interface Props {
  label: string;
  days: string[];
  series: Series[];
  format(value: number): string;
  /** What the axis counts in: 1024 for bytes. */
  base?: number;
}

/** Bars by day, stacked. The same figures are in a table below it. */
export function Chart({ label, days, series, format, base = 10 }: Props): JSX.Element {
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  const on = (day: number, upTo = series.length): number =>
    sum(series.slice(0, upTo).map(({ values }) => values[day] ?? 0));
  const top = roundUp(Math.max(...days.map((_, day) => on(day))), base);
  const all = sum(series.flatMap(({ values }) => values));
  return (
    <div class="chart">
      <div class="plot">
        <div class="scale" aria-hidden="true">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <svg role="img" aria-label={label} viewBox={`0 0 ${days.length} 100`} preserveAspectRatio="none">
          <path class="grid" d={[0, 50, 100].map((y) => `M0 ${y}H${days.length}`).join('')} />
          {days.map((day, at) => (
            <g key={day}>
              <title>
                {[utcDay(day), ...series.map(({ name, values }) => `${name}: ${format(values[at] ?? 0)}`)].join('\n')}
              </title>
              {series.map(({ name, colour, values }, level) => (
                <rect
                  key={name}
                  class={colour}
                  x={at + 0.14}
                  width={0.72}
                  y={100 - (on(at, level + 1) / top) * 100}
                  height={((values[at] ?? 0) / top) * 100}
                />
              ))}
            </g>
          ))}
        </svg>
        <div class="days" aria-hidden="true">
          {[0, days.length >> 1, days.length - 1].map((at) => (
            <span key={at}>{utcDay(days[at] as string)}</span>
          ))}
        </div>
      </div>
      {series.length > 1 && (
        <ul class="legend">
          {series.map(({ name, colour, values }) => (
            <li key={name}>
              <span class={`swatch ${colour}`} />
              {name} <strong>{Math.round((sum(values) / all) * 100)}%</strong>
            </li>
          ))}
        </ul>
      )}
      <details>
        <summary>Show as a table</summary>
        <Table label={label} columns={['Day', ...series.map(({ name }) => `${name}>`)]}>
          <tbody>
            {days.map((day, at) => (
              <tr key={day}>
                <td>{utcDay(day)}</td>
                {series.map(({ name, values }) => (
                  <td key={name} class="right">
                    {format(values[at] ?? 0)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Table>
      </details>
    </div>
  );
}

/** Rounds up to a round number whose half is also round. */
function roundUp(value: number, base: number): number {
  const unit = base ** Math.floor(Math.log(Math.max(value, 1)) / Math.log(base));
  const step = 2 * unit * 10 ** Math.floor(Math.log10(Math.max(value / unit, 1)));
  return Math.max(1, Math.ceil(value / step)) * step;
}
