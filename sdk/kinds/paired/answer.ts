import type { PairedTarget } from '../../../shared/kinds/paired/target.ts';
import type { Pairing } from '../../../shared/protocol/servers/pairing.ts';
import { plainName, readName } from '../../../shared/tools/mcp/pairs/names.ts';
import { messageOf, quietly } from '../../system/errors.ts';
import { GapError } from '../../system/gap-error.ts';
import { isObject, type JsonObject, parseJson } from '../common/json.ts';
import type { CallTool } from '../common/mcp/requests.ts';
import type { Json } from '../driver.ts';

/** By plain name. */
export type Fields = Map<string, Json>;

const MISSING = /\b404\b|not.?found|no such|does(?: not|n't) exist/i;
/** "Not found" errors that are about something other than the requested resource. */
const NOT_THE_THING = /ENOTFOUND|no such host|\b(?:tool|method|session|command|host)\b[^:]{0,64}not.?found/i;
/** Fields that a server sets by itself on each write. */
const NOISE =
  /^(?:last)?(?:created|updated|modified|edited|accessed)(?:at|on|time|by)?$|^(?:etag|version|rev|revision)$/;
const WRAPPERS = ['data', 'result', 'item'];

/** The reading tool's answer. `undefined` if it says that there is no such thing. */
export async function readThing({ pairing, identity }: PairedTarget, call: CallTool): Promise<string | undefined> {
  const { tool } = pairing.read;
  if (readName(tool)?.role !== 'read') throw new GapError('refused', `${tool} is not a reading tool`);
  try {
    const answer = await call(tool, identity);
    return answer.trim() === 'null' ? undefined : answer;
  } catch (error) {
    const said = messageOf(error);
    if (said.startsWith(`${tool} failed`) && MISSING.test(said) && !NOT_THE_THING.test(said)) return undefined;
    throw error;
  }
}

/** An answer that is not a JSON object becomes one unnamed field, which no tool accepts. */
export function fieldsOf(answer: string, { thing, fields }: Pairing): Fields {
  const whole = objectIn(answer);
  if (fields) {
    if (!whole) throw new GapError('unreadable', `the server's answer about the ${thing} is not a JSON object`);
    return new Map(Object.entries(fields).map(([name, at]) => [plainName(name, thing), pick(whole, at.split('.'))]));
  }
  if (!whole) return new Map([['', answer]]);
  const inner = [thing.split(' ').at(-1) ?? '', ...WRAPPERS].map((name) => whole[name]).find(isObject);
  // An answer counts as wrapped only if its other fields are status fields.
  const isWrapped = inner && Object.entries(whole).every(([name, value]) => value === inner || isStatus(name));
  const named = Object.entries(isWrapped ? inner : whole).map(
    ([name, value]) => [plainName(name, thing), value ?? null] as const,
  );
  return new Map(named.filter(([name]) => !NOISE.test(name)));
}

function isStatus(name: string): boolean {
  return /^(?:ok|success|status|message|meta)$/.test(name);
}

/** `labels[]` is a list, which is empty where the server says `null`. */
function pick(value: Json | undefined, [step, ...rest]: string[]): Json {
  if (step === undefined) return value ?? null;
  const next = isObject(value) ? value[step.replace('[]', '')] : undefined;
  if (!step.endsWith('[]')) return pick(next, rest);
  return (Array.isArray(next) ? next : []).map((element) => pick(element, rest)).sort();
}

function objectIn(text: string): JsonObject | undefined {
  return [quietly(() => parseJson(text))].find(isObject);
}
