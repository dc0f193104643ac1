import type { PairedTarget } from '../../../shared/kinds/paired/target.ts';
import type { Writer } from '../../../shared/protocol/servers/pairing.ts';
import { plainName } from '../../../shared/tools/mcp/pairs/names.ts';
import type { Ending } from '../common/attempt.ts';
import { isLongNumber, writeJson } from '../common/json.ts';
import type { CallTool } from '../common/mcp/requests.ts';
import type { Moves } from '../common/moves.ts';
import type { Json } from '../driver.ts';
import { type Fields, fieldsOf, readThing } from './answer.ts';

const SAVED = '`unregret export` gives what was saved';

export async function remove(target: PairedTarget, call: CallTool): Promise<Ending> {
  const { thing, remove: removers = [] } = target.pairing;
  const writer = removers.find((one) => !one.needs?.length && namesIt(one, target));
  if (!writer) return { status: 'manual', detail: `the server has no tool that removes this ${thing}` };
  await call(writer.tool, argumentsFor(writer, target, new Map()).input);
  return { status: 'applied' };
}

export async function recreate(target: PairedTarget, saved: Fields, call: CallTool, moves: Moves): Promise<Ending> {
  const { pairing, identity } = target;
  const copy = moves.now(spelled(identity));
  if (copy !== undefined && (await mayExist(target, JSON.parse(decodeURIComponent(copy)), call)))
    return { status: 'kept', detail: `an earlier undo made this ${pairing.thing} again` };
  const { thing, update = [], create = [] } = pairing;
  const makers = [...update.filter(({ replaces }) => replaces), ...create];
  const best = bestOf(makers, target, saved, [...saved.keys()]);
  if (!best) return { status: 'manual', detail: `no tool of the server can make this ${thing} again; ${SAVED}` };

  const made = await call(best.writer.tool, best.input);
  const names = new Set(Object.keys(identity).map((name) => plainName(name, thing)));
  const left = [...saved.keys()].filter((name) => !best.passed.has(name) && !names.has(name));
  const without = left.length > 0 ? `, without its ${left.join(', ')}` : '';
  if (namesIt(best.writer, target)) return { status: 'manual', detail: `it is back${without}; ${SAVED}` };
  const fresh = [...fieldsOf(made, pairing)].filter(([name]) => names.has(name));
  const told = new Map(fresh);
  const renamed = Object.keys(identity).map((name) => [name, told.get(plainName(name, thing)) ?? identity[name]]);
  moves.record(spelled(identity), spelled(told.size > 0 ? Object.fromEntries(renamed) : null));
  const as = fresh.map(([name, value]) => `${name} ${writeJson(value)}`).join(', ') || 'a new name';
  return { status: 'recreated', detail: `it is back under ${as}${without}` };
}

/** `null` stands for a name that the server did not tell. */
type Identity = PairedTarget['identity'] | null;

function spelled(identity: Identity): string {
  return encodeURIComponent(JSON.stringify(identity));
}

async function mayExist(target: PairedTarget, identity: Identity, call: CallTool): Promise<boolean> {
  return identity === null || (await readThing({ ...target, identity }, call)) !== undefined;
}

/** Puts back the fields named in `differing`. The others keep what they hold now. */
export async function revert(
  target: PairedTarget,
  saved: Fields,
  differing: string[],
  call: CallTool,
): Promise<Ending> {
  const { pairing } = target;
  const now = await readThing(target, call);
  if (now === undefined) return { status: 'conflict', detail: 'it was removed after the call' };
  const wanted = fieldsOf(now, pairing);
  for (const name of differing) wanted.set(name, saved.get(name) ?? null);

  const writers = (pairing.update ?? []).filter((writer) => namesIt(writer, target));
  let left = differing;
  for (let best = bestOf(writers, target, wanted, left); best; best = bestOf(writers, target, wanted, left)) {
    const { writer, input, passed } = best;
    await call(writer.tool, input);
    left = left.filter((name) => !passed.has(name));
  }
  if (left.length === 0) return { status: 'applied' };
  return { status: 'manual', detail: `no tool of the server can put back its ${left.join(', ') || 'text'}; ${SAVED}` };
}

interface Attempt {
  writer: Writer;
  input: Record<string, Json>;
  /** The fields that `input` carries. */
  passed: Set<string>;
}

/** The call that writes the most of the `wanted` fields, if any writes one and has all that it needs. */
function bestOf(writers: Writer[], target: PairedTarget, fields: Fields, wanted: string[]): Attempt | undefined {
  const worth = ({ passed }: Attempt): number => wanted.filter((name) => passed.has(name)).length;
  return writers
    .map((writer) => argumentsFor(writer, target, fields, new Set(wanted)))
    .filter((attempt) => worth(attempt) > 0 && (attempt.writer.needs ?? []).every((name) => name in attempt.input))
    .sort((a, b) => worth(b) - worth(a))[0];
}

function argumentsFor(
  writer: Writer,
  { pairing, identity }: PairedTarget,
  fields: Fields,
  wanted?: Set<string>,
): Attempt {
  const input: Record<string, Json> = { ...writer.constants };
  const passed = new Set<string>();
  for (const [name, own] of Object.entries(writer.identity)) if (name in identity) input[own] = identity[name] as Json;
  for (const [own, types] of Object.entries(writer.takes ?? {})) {
    const name = plainName(own, pairing.thing);
    const value = fields.get(name);
    const asked = wanted?.has(name) || writer.replaces || writer.needs?.includes(own);
    if (!asked || value === undefined || !types.some((type) => fits(value, type))) continue;
    input[own] = value;
    passed.add(name);
  }
  return { writer, input, passed };
}

/** Whether a tool accepts every argument that identifies the resource. */
function namesIt(writer: Writer, { identity }: PairedTarget): boolean {
  return Object.keys(identity).every((name) => Object.hasOwn(writer.identity, name));
}

function fits(value: Json, type: string): boolean {
  if (Array.isArray(value)) return type.endsWith('[]') && value.every((element) => fits(element, type.slice(0, -2)));
  if (isLongNumber(value)) return type === 'number';
  return type === (value === null ? 'null' : typeof value);
}
