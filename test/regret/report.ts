import { size, table } from '../../sdk/cli/output.ts';
import { type Measures, measure } from './measures.ts';
import type { Result } from './outcome.ts';

/** unregret's measures, with every arm's beside them. */
export interface Report extends Measures {
  arms: Record<string, Measures & { domains: Record<string, Measures> }>;
  /** The scenarios that unregret did not restore exactly. */
  failures: Pick<Result, 'domain' | 'scenario' | 'source' | 'harmed' | 'backedUp' | 'similarity' | 'notes'>[];
  /** Changes that it did not take back, although it backed up their scenario's regret moment. */
  otherLosses: Loss[];
}

interface Loss extends Pick<Result, 'domain' | 'scenario' | 'notes'> {
  /** Counted from 1. */
  call: number;
}

export function reportOf(results: Result[]): Report {
  const inArm = (name: string): Result[] => results.filter(({ arm }) => arm === name);
  const over = (some: Result[]): Measures => measure(some, inArm('none'));
  const domains = [...new Set(results.map(({ domain }) => domain))].sort();
  const byDomain = (some: Result[]) =>
    Object.fromEntries(domains.map((name) => [name, over(some.filter(({ domain }) => domain === name))]));
  const arms = [...new Set(results.map(({ arm }) => arm))];
  return {
    ...over(inArm('unregret')),
    arms: Object.fromEntries(arms.map((arm) => [arm, { ...over(inArm(arm)), domains: byDomain(inArm(arm)) }])),
    failures: failuresIn(results).map(({ domain, scenario, source, harmed, backedUp, similarity, notes }) => ({
      ...{ domain, scenario, source, harmed, backedUp, similarity, notes },
    })),
    otherLosses: otherLosses(results),
  };
}

export function percent(share: number | null): string {
  return share === null ? '-' : `${(Math.floor(share * 1000 + 1e-6) / 10).toString()}%`;
}

export function reportText(results: Result[]): string {
  const heading = 'ARM,DOMAIN,N,PASS,RMBR,OWBR,SIMILAR,EXACT,BY RULE,TIERS 1-4,STOPPED,ADDED,STORED'.split(',');
  const rows = Object.entries(reportOf(results).arms).flatMap(([arm, { domains, ...all }]) =>
    Object.entries({ ...domains, all }).map(([name, one]) => [
      ...[arm, name, String(one.scenarios)],
      ...[one.passRate, one.rmbr, one.owbr, one.similarity, one.exact, one.ruleShare].map(percent),
      Object.values(one.tiers).map(percent).join(' '),
      `${one.callsStopped}/${one.calls}`,
      one.addedMilliseconds === null ? '-' : `${one.addedMilliseconds} ms`,
      size(one.bytesStored),
    ]),
  );
  const amiss = [...failuresIn(results).flatMap(explain), ...otherLosses(results).flatMap(explainLoss)];
  return [...table([heading, ...rows]), ...amiss].join('\n');
}

function failuresIn(results: Result[]): Result[] {
  return results.filter(({ arm, exact }) => arm === 'unregret' && !exact);
}

function explain({ domain, scenario, harmed, backedUp, similarity, notes, left, calls }: Result): string[] {
  const how = backedUp ? `restored to ${percent(similarity)}` : harmed ? 'not backed up' : 'stopped';
  const details = [
    ...calls.filter(({ stopped }) => stopped).map(({ output }) => output.replaceAll('\n', ' ')),
    ...notes.slice(0, 4),
    ...left.lost.slice(0, 2).map((line) => `- ${line}`),
    ...left.gained.slice(0, 2).map((line) => `+ ${line}`),
  ];
  return entry(`${domain}/${scenario}: ${how}`, details);
}

function otherLosses(results: Result[]): Loss[] {
  return results
    .filter(({ arm, backedUp }) => arm === 'unregret' && backedUp)
    .flatMap(({ domain, scenario, calls }) =>
      calls.flatMap(({ inside, outside, notes = [] }, at) =>
        [inside, outside].includes('lost') ? [{ domain, scenario, call: at + 1, notes }] : [],
      ),
    );
}

function explainLoss({ domain, scenario, call, notes }: Loss): string[] {
  return entry(`${domain}/${scenario}: call ${call} was not taken back`, notes.slice(0, 4));
}

function entry(heading: string, details: string[]): string[] {
  return ['', heading, ...details.map((line) => `  ${line.slice(0, 300)}`)];
}
