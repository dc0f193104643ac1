import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { HandedStep } from '../driver.ts';
import type { Stake } from './plan.ts';
import { Provider, type Setting, Unreachable } from './providers.ts';
import { type Handing, handingOf, holdsData, livesInState } from './resources.ts';

const MOST_NAMED = 5;

export interface Sorted {
  steps: HandedStep[];
  gaps: Gap[];
  /** The addresses of the resources that those steps save. */
  saved: string[];
}

/** Gives each resource to the driver that can save it, and names the rest. `doubt` says why there was no plan. */
export function sortOut(stakes: readonly Stake[], program: string, setting: Setting, doubt?: string): Sorted {
  const groups = new Map<string, { handing: Handing; stakes: Stake[] }>();
  const gaps: Gap[] = [];
  const [unsaved, plain] = [new Set<string>(), new Set<string>()];
  for (const stake of stakes.filter(({ type }) => !livesInState(type))) {
    const handing = attempt(stake, setting);
    const lost = stake.lost.filter((name) => typeof handing === 'string' || handing.leavesOut?.test(name));
    if (lost.length > 0) {
      const why = typeof handing === 'string' ? handing : 'unregret cannot save that';
      const message = `${program} removes or overwrites ${some(lost)} of ${stake.address}, which undo cannot put back: ${why}`;
      gaps.push({ code: 'unsupported', message, blocking: true });
    }
    if (stake.expires) {
      const message = `the data that the new expiry rule of ${stake.address} deletes later is not saved`;
      gaps.push({ code: 'unsupported', message, blocking: false });
    }
    if (typeof handing === 'object') {
      const key = JSON.stringify([handing.kind, handing.place]);
      const group = groups.get(key);
      if (group) absorb(group.handing.target, handing.target);
      else groups.set(key, { handing: structuredClone(handing), stakes: [] });
      groups.get(key)?.stakes.push(stake);
      continue;
    }
    unsaved.add(stake.address);
    if (lost.length > 0) continue;
    if (stake.action !== 'delete' || !holdsData(stake.type)) plain.add(stake.address);
    else {
      const message = `${program} ${doubt ? 'may destroy' : 'destroys'} ${stake.address} with the data in it, which the state does not hold, and ${doubt ?? handing}`;
      gaps.push({ code: 'unsupported', message, blocking: true });
    }
  }
  if (plain.size > 0) {
    const message = `only the state's record is saved of ${some([...plain])}. Undo does not change those resources`;
    gaps.push({ code: 'unsupported', message, blocking: false });
  }
  const steps = [...groups.values()].map(({ handing: { kind, target }, stakes }): HandedStep => {
    const reason = `${program} changes ${some([...new Set(stakes.map(({ address }) => address))])}`;
    return { kind, target, reason, expected: kind !== 'files' && stakes.some(({ action }) => action === 'delete') };
  });
  return { steps, gaps, saved: [...new Set(stakes.map(({ address }) => address))].filter((one) => !unsaved.has(one)) };
}

/** The target for the driver that can save a resource, or why there is none. */
function attempt(stake: Stake, setting: Setting): Handing | string {
  try {
    return handingOf(stake, new Provider(stake.provider, setting), setting.folder) ?? 'unregret cannot read it';
  } catch (error) {
    if (error instanceof Unreachable) return error.message;
    throw error;
  }
}

function absorb(into: Record<string, unknown>, other: Record<string, unknown>): void {
  for (const [field, value] of Object.entries(other)) {
    const own = into[field];
    if (Array.isArray(own) && Array.isArray(value))
      own.push(...value.filter((one) => typeof one !== 'string' || !own.includes(one)));
    else into[field] ??= structuredClone(value);
  }
}

export function some(addresses: readonly string[]): string {
  const more = addresses.length - MOST_NAMED;
  return addresses.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
