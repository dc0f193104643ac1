import type { ComponentChildren, JSX } from 'preact';
import {
  addTally,
  emptyTally,
  type StorageDay,
  type Tally,
  type Usage as UsagePage,
} from '../../../../shared/protocol/backups/usage.ts';
import type { DailySpend } from '../../../../shared/protocol/planning/model.ts';
import { TIER_NAMES } from '../../../../shared/protocol/planning/step.ts';
import { everything, pages } from '../api.ts';
import { dollars, number, size } from '../format.ts';
import { useLoad } from '../load.ts';
import { place } from '../place.ts';
import { useStore } from '../store.ts';
import { Chart, type Series } from '../ui/chart.tsx';
import { Tabs } from '../ui/filter.tsx';
import { Card, Empty, Page, Prose } from '../ui/layout.tsx';
import { Loaded } from '../ui/loaded.tsx';

const DAY = 86_400_000;
const COVERAGE = [
  ['full', 'Full', 'mark-good'],
  ['partial', 'Partial', 'mark-warn'],
  ['none', 'Not saved', 'mark-bad'],
] as const;

interface Figures {
  days: string[];
  /** `stored`, `spend` and `tallies` each have one value per day. */
  stored: number[];
  spend: (DailySpend | undefined)[];
  tallies: Tally[];
}

export function Usage(): JSX.Element {
  const chosen = useStore(place).query.days;
  const length = chosen === '7' || chosen === '60' ? Number(chosen) : 30;
  const load = useLoad<Figures>((signal, show) => gather(length, signal, show), String(length));
  const tabs = (
    <Tabs
      name="days"
      label="Period"
      options={[
        ['7', '7 days'],
        ['', '30 days'],
        ['60', '60 days'],
      ]}
    />
  );
  return (
    <Page title="Usage" about="By day, in UTC. Backups that have expired are not counted." actions={tabs}>
      <Loaded load={load}>{(figures) => <Charts {...figures} whole={!load.busy && !load.failure} />}</Loaded>
    </Page>
  );
}

function Charts({ days, stored, spend, tallies, whole }: Figures & { whole: boolean }): JSX.Element {
  const total = emptyTally();
  for (const tally of tallies) addTally(total, tally);
  const costs = spend.map((day) => day?.microdollars ?? 0);
  const cost = costs.reduce((sum, some) => sum + some, 0);
  const totals = {
    'Stored now': size(stored.at(-1) ?? 0),
    [whole ? 'Backups' : 'Backups counted so far…']: number(total.backups),
    'Fully covered': total.backups > 0 ? `${Math.floor(((total.coverage.full ?? 0) / total.backups) * 100)}%` : '–',
    'Model cost': dollars(cost),
  };
  const tiers = Object.entries(TIER_NAMES).map(([tier, name]) => ({
    name,
    colour: `mark-${tier}`,
    values: tallies.map((day) => day.tiers[tier] ?? 0),
  }));
  const coverage = COVERAGE.map(([key, name, colour]) => ({
    name,
    colour,
    values: tallies.map((day) => day.coverage[key] ?? 0),
  }));
  const plot = (
    label: string,
    series: Series[],
    format: (value: number) => string,
    empty: string,
    base?: number,
  ): ComponentChildren =>
    series.some(({ values }) => values.some(Boolean)) ? (
      <Chart {...{ label, days, series, format, base }} />
    ) : (
      <Empty icon="chart" title={whole ? 'Nothing in this period' : 'Counting…'}>
        <Prose text={empty} />
      </Empty>
    );
  const unpriced = spend.some(Boolean);
  return (
    <>
      <dl class="totals">
        {Object.entries(totals).map(([name, value]) => (
          <div key={name} class="card padded">
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div class="charts">
        <Card title="Storage" about="After sharing and compression.">
          {plot(
            'Bytes stored by day',
            [{ name: 'Stored', colour: 'mark-2', values: stored }],
            size,
            'It grows with the first upload.',
            1024,
          )}
        </Card>
        <Card title="Model cost" about="For calls that no rule understands.">
          {plot(
            'Model cost by day',
            [{ name: 'Cost', colour: 'mark-4', values: costs }],
            dollars,
            unpriced
              ? 'The model was used, but has no prices: see `unregret model set`.'
              : 'A model is optional: `unregret model set` adds one.',
          )}
        </Card>
        <Card title="Coverage" about="Backups, by how much of the call's effect they hold.">
          {plot('Backups by day and coverage', coverage, number, 'Let an agent change a file.')}
        </Card>
        <Card title="Methods" about="How state was saved. One backup may use several methods.">
          {plot('Uses of each method by day', tiers, number, 'Let an agent change a file.')}
        </Card>
      </div>
    </>
  );
}

async function gather(length: number, signal: AbortSignal, show: (part: Figures) => void): Promise<Figures> {
  const [storage, spent] = await Promise.all([
    everything<StorageDay>('usage/storage', { signal }),
    everything<DailySpend>('model/spend', { signal }),
  ]);
  // The first storage row is dated today by the service's clock.
  const today = Date.parse(storage[0]?.day ?? '');
  const days = Array.from({ length }, (_, at) => new Date(today - (length - 1 - at) * DAY).toISOString().slice(0, 10));
  const figures: Figures = {
    days,
    stored: days.map((day) => storage.find((row) => row.day <= day)?.storedBytes ?? 0),
    spend: days.map((day) => spent.find((row) => row.day === day)),
    tallies: days.map(emptyTally),
  };
  for await (const page of pages<UsagePage>('GET', 'usage', { signal, query: { since: `${days[0]}T00:00:00Z` } })) {
    for (const row of page.items) addTally(figures.tallies[days.indexOf(row.day)] ?? emptyTally(), row);
    show({ ...figures });
  }
  return figures;
}
