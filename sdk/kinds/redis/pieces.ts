import { createHash, hash } from 'node:crypto';
import { inBatches } from '../../../shared/lists.ts';
import { ascending } from '../common/items.ts';
import { pages } from '../common/pages.ts';
import type { Evaluate } from './client.ts';

/** A large key is read a piece at a time, and saved as the commands that build it. */

/** A command without its key. Each character of a word is one byte. */
export type Command = string[];

export interface LargeKey {
  evaluate: Evaluate;
  name: string;
  length: number;
  /** The key's approximate memory usage. */
  bytes: number;
}

interface Pieces {
  /** Empty if the key is gone. */
  commands: Command[];
  /** Equal to the digest that the script computes for a small key of the same value. */
  digest: string;
  /** The key's elements moved during the read, so some may be missing or duplicated. */
  torn?: boolean;
}

const PIECE_BYTES = 1 << 20;
const PIECE_ELEMENTS = 2000;
const TRIES = 3;

const CALL = 'return redis.call(unpack(ARGV, 2))';
/** ZSCAN spells scores in another way than ZRANGE does. */
const SCORES = `local page = redis.call('ZSCAN', ARGV[2], ARGV[3], 'COUNT', ARGV[4])
for i = 1, #page[2], 2 do page[2][i + 1] = redis.call('ZSCORE', ARGV[2], page[2][i]) end
return page`;
/** Since Redis 7.4 a field may expire by itself. */
const FIELDS = `local page, found, timed = redis.call('HSCAN', ARGV[2], ARGV[3], 'COUNT', ARGV[4]), {}, true
for i = 1, #page[2], 2 do
  local expiry = timed and redis.pcall('HPEXPIRETIME', ARGV[2], 'FIELDS', 1, page[2][i])[1]
  timed = expiry ~= nil and timed
  found[#found + 1] = {page[2][i], page[2][i + 1], expiry or -1}
end
return {page[1], found}`;
const MEMBERS = "return redis.call('SSCAN', ARGV[2], ARGV[3], 'COUNT', ARGV[4])";
const ENTRIES = `local found = {}
for i, entry in ipairs(redis.call('XRANGE', ARGV[2], ARGV[3], '+', 'COUNT', ARGV[4])) do found[i] = {#entry[2], entry} end
return found`;
/** The commands for a stream's counters, groups and consumers, each after its number of words. */
const GROUPS = `local key, found = ARGV[2], {}
local function named(list) local map = {} for i = 1, #list, 2 do map[list[i]] = list[i + 1] end return map end
local function add(...) found[#found + 1] = {select('#', ...), ...} end
if redis.call('EXISTS', key) == 0 then return found end
local info = named(redis.call('XINFO', 'STREAM', key))
add('XSETID', info['last-generated-id'], 'ENTRIESADDED', info['entries-added'], 'MAXDELETEDID', info['max-deleted-entry-id'])
for _, fields in ipairs(redis.call('XINFO', 'GROUPS', key)) do
  local group = named(fields)
  add('XGROUP', 'CREATE', group.name, group['last-delivered-id'], 'ENTRIESREAD', group['entries-read'] or -1)
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', key, group.name)) do
    add('XGROUP', 'CREATECONSUMER', group.name, named(consumer).name)
  end
end
return found`;

export function encoded(command: Command): Buffer {
  return Buffer.from(`${JSON.stringify(command)}\n`, 'latin1');
}

export function decoded(content: Buffer): Command[] {
  const commands: Command[] = [];
  for (let at = 0, end = content.indexOf(10); end >= 0; at = end + 1, end = content.indexOf(10, at)) {
    commands.push(JSON.parse(content.toString('latin1', at, end)));
  }
  return commands;
}

export async function readInPieces(key: LargeKey, type: string): Promise<Pieces> {
  const read = { string, list, set, hash: fields, zset, stream }[type];
  if (!read) throw new Error(`a key of the type ${type} cannot be read in pieces`);
  let pieces = await read(key);
  for (let tries = 1; pieces.torn && tries < TRIES; tries++) pieces = await read(key);
  return pieces;
}

function countOf({ length, bytes }: LargeKey): number {
  return Math.max(1, Math.min(PIECE_ELEMENTS, Math.floor((PIECE_BYTES * length) / bytes)));
}

function sha1(text: string): string {
  return hash('sha1', /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1') : text);
}

/** The digest part for a value, or for a field and its value. */
function partOf(first: string, second?: string): string {
  return second === undefined ? sha1(first).repeat(2) : sha1(first) + sha1(second);
}

function digestOf(parts: string[]): string {
  const all = createHash('sha1');
  for (const batch of inBatches(parts, PIECE_ELEMENTS)) all.update(batch.join(''));
  return all.digest('hex');
}

function adding(key: LargeKey, verb: string, elements: string[][]): Command[] {
  return inBatches(elements, countOf(key)).map((batch) => [verb, ...batch.flat()]);
}

/** A scan returns every element that stays throughout, but may return one twice, so deduplicate. */
async function scanned(key: LargeKey, script: string, width: number): Promise<string[][]> {
  const found = new Map<string, string[]>();
  const fetch = (cursor = '0'): Promise<string[]> => key.evaluate(script, key.name, cursor, countOf(key));
  for await (const [, ...values] of pages(fetch, ([cursor]) => (cursor === '0' ? undefined : cursor))) {
    for (const element of inBatches(values, width)) found.set(element[0] as string, element);
  }
  return [...found.values()];
}

async function set(key: LargeKey): Promise<Pieces> {
  const members = await scanned(key, MEMBERS, 1);
  const parts = members.map(([member = '']) => partOf(member));
  return { commands: adding(key, 'SADD', members), digest: digestOf(parts.sort()) };
}

async function fields(key: LargeKey): Promise<Pieces> {
  const all = await scanned(key, FIELDS, 3);
  const pairs = all.map((each) => each.slice(0, 2));
  const expiries = all.flatMap(([field = '', , at = '']) =>
    Number(at) > 0 ? [['HPEXPIREAT', at, 'FIELDS', '1', field]] : [],
  );
  const parts = pairs.map(([field = '', value]) => partOf(field, value));
  return { commands: [...adding(key, 'HSET', pairs), ...expiries], digest: digestOf(parts.sort()) };
}

async function zset(key: LargeKey): Promise<Pieces> {
  const rank = (score = ''): number => Number(score.replace('inf', 'Infinity'));
  const all = (await scanned(key, SCORES, 2)).map((pair) => ({ pair, member: pair[0] ?? '', score: rank(pair[1]) }));
  const ranked = all.sort((a, b) => a.score - b.score || ascending(a.member, b.member)).map(({ pair }) => pair);
  const digest = digestOf(ranked.flat().map((value) => partOf(value)));
  const scoresFirst = ranked.map((pair) => pair.toReversed());
  return { commands: adding(key, 'ZADD', scoresFirst), digest };
}

/** What is added at the end meanwhile is left out. Any other change moves the first element or the last. */
async function list(key: LargeKey): Promise<Pieces> {
  const range = (from: number, to: number): Promise<string[]> => key.evaluate(CALL, 'LRANGE', key.name, from, to);
  const length = Number(await key.evaluate(CALL, 'LLEN', key.name));
  const values: string[] = [];
  for (let at = 0; at < length; at += countOf(key)) {
    for (const value of await range(at, Math.min(at + countOf(key), length) - 1)) values.push(value);
  }
  const [[first], [last]] = [await range(0, 0), await range(length - 1, length - 1)];
  return {
    commands: adding(key, 'RPUSH', inBatches(values, 1)),
    digest: digestOf(values.map((value) => partOf(value))),
    torn: values.length !== length || first !== values[0] || last !== values.at(-1),
  };
}

async function string(key: LargeKey): Promise<Pieces> {
  const range = async (from: number): Promise<string> =>
    (await key.evaluate(CALL, 'GETRANGE', key.name, from, from + PIECE_BYTES - 1)).join('');
  const pieces = [await range(0)];
  while (pieces.at(-1)?.length === PIECE_BYTES) pieces.push(await range(pieces.length * PIECE_BYTES));
  const whole = createHash('sha1');
  for (const piece of pieces) whole.update(piece, 'latin1');
  return {
    commands: pieces.filter((piece) => piece !== '').map((piece) => ['APPEND', piece]),
    digest: digestOf([whole.digest('hex').repeat(2)]),
    torn: (await range(0)) !== pieces[0],
  };
}

/** Splits values into lists, each preceded by its length minus `more`. */
function counted(values: string[], more = 0): string[][] {
  const lists: string[][] = [];
  for (let at = 0; at < values.length; at += 1 + Number(values[at]) + more) {
    lists.push(values.slice(at + 1, at + 1 + Number(values[at]) + more));
  }
  return lists;
}

/** Each row starts with an id, and the next page after the last of them. */
async function afterIds(fetch: (start: string) => Promise<string[][]>): Promise<string[][]> {
  const all: string[][] = [];
  for (let page = await fetch('-'); page.length > 0; page = await fetch(`(${page.at(-1)?.[0]}`)) all.push(...page);
  return all;
}

async function stream(key: LargeKey): Promise<Pieces> {
  const { name } = key;
  const entries = await afterIds(async (start) => counted(await key.evaluate(ENTRIES, name, start, countOf(key)), 1));
  const [counters, ...groups] = counted(await key.evaluate(GROUPS, name));
  if (!counters) return { commands: [], digest: '' };
  const claims: Command[] = [];
  for (const [, , group = ''] of groups.filter(([, verb]) => verb === 'CREATE')) {
    const pending = async (start: string): Promise<string[][]> =>
      inBatches(
        await key.evaluate(CALL, 'XPENDING', name, Buffer.from(group, 'latin1'), start, '+', PIECE_ELEMENTS),
        4,
      );
    for (const [id = '', consumer = '', , deliveries = ''] of await afterIds(pending)) {
      claims.push(['XCLAIM', group, consumer, '0', id, 'RETRYCOUNT', deliveries, 'FORCE', 'JUSTID']);
    }
  }
  // Only an existing entry can be claimed, so an entry that was deleted while pending is added temporarily.
  const ids = new Set(entries.map(([id]) => id));
  const deleted = [...new Set(claims.map(([, , , , id = '']) => id))].filter((id) => !ids.has(id));
  const order = (id = ''): string => id.replace(/\d+/g, (number) => number.padStart(20, '0'));
  const all = [...entries, ...deleted.map((id) => [id, '', ''])].map((entry) => ({ entry, at: order(entry[0]) }));
  const commands = [
    ...all.sort((a, b) => ascending(a.at, b.at)).map(({ entry }) => ['XADD', ...entry]),
    ...groups,
    ...claims,
    ...deleted.map((id) => ['XDEL', id]),
    counters,
  ];
  // A stream's record of deleted entries cannot be reset, so it is left out of the digest.
  const essence = [...commands.slice(0, -1), counters.slice(0, 4)];
  return { commands, digest: digestOf(essence.map((command) => JSON.stringify(command))) };
}
