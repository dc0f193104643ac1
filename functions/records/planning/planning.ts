import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { Guidance } from '../../../shared/protocol/planning/rule.ts';
import type { Service } from '../../service.ts';
import type { Key, Row } from '../../storage/table.ts';
import { keys } from '../keys.ts';
import { Memory } from '../memory.ts';
import { guidanceOf, type KnowHow, openKnowHow } from './know-how.ts';
import { policyIn } from './policy.ts';

/** The organisation's settings that planning needs. Shared between requests, so never mutate it. */
export interface PlanningSettings {
  policy: Policy;
  knowHow: KnowHow;
  guidance: Guidance;
}

/** Cache by organisation. It is small because an entry may be half a megabyte of JSON, and a Worker has 128 MB. */
const opened = new Memory<Service, { version: string; settings: PlanningSettings }>(32);

/** Reads the rows every time, so a change applies at once. Only decryption and validation are cached. */
export async function readPlanningSettings(service: Service, org: string): Promise<PlanningSettings> {
  const [policyKey, knowHowKey] = [keys.policy(org), keys.knowHow(org)];
  const rows = await service.table.getMany<unknown>(policyKey.partition, [policyKey.sort, knowHowKey.sort]);
  const version = rows.map(({ sort, revision }) => `${sort} ${revision}`).join();
  const known = opened.get(service, org);
  if (known?.version === version) return known.settings;

  const at = <Value>(key: Key<Value>): Value | undefined =>
    (rows as Row<Value>[]).find(({ sort }) => sort === key.sort)?.value;
  const knowHow = await openKnowHow(service, org, at(knowHowKey));
  const settings = { policy: policyIn(at(policyKey)), knowHow, guidance: await guidanceOf(service, knowHow) };
  opened.set(service, org, { version, settings });
  return settings;
}
