import { createTwoFilesPatch } from 'diff';
import { type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import { grouped } from '../../../shared/lists.ts';
import type { Content } from '../../kinds/driver.ts';
import { isWithin } from '../../system/disk/paths.ts';
import { INCIDENTAL_FIELDS } from './net.ts';
import type { Change, Part } from './part.ts';
import type { Preview } from './preview.ts';
import { eachOnce, type UndoItem } from './report.ts';

const MOST_TEXT_BYTES = 1 << 20;
const PATIENCE_MILLISECONDS = 2000;

/** One state of an item. `text` is `undefined` for content that is binary, large or unreadable. */
interface Side {
  meta: unknown;
  text: string | undefined;
}

/** An item as it is now, and as the undo would leave it or, where it cannot, as the first call found it. */
interface Sides {
  part: Part;
  now?: Side;
  then?: Side;
}

/** Returns a lookup of each item's diff, from now to after the undo. It is empty if the state cannot be read. */
export async function diffLookup(
  { stages }: Pick<Preview, 'stages'>,
  shown?: UndoItem[],
): Promise<(item: UndoItem) => string> {
  const sides = await sidesOf(stages.flat(), shown);
  return ({ kind, key, label }) => {
    const { part, now, then } = sides.get(`${kind} ${key}`) ?? {};
    return part ? patchOf(part, [now, then], [label, label], ['now', 'after undo']) : '';
  };
}

/** The net change of the previewed calls as one unified diff, from before them to now. Paths are relative to `root`. */
export async function netDiff({ stages, items }: Pick<Preview, 'stages' | 'items'>, root: string): Promise<string> {
  const shown = eachOnce(items).filter(({ status, minor }) => status !== 'done' && status !== 'kept' && !minor);
  const sides = await sidesOf(stages.flat(), shown);
  const patches = shown.map(({ kind, key, label, via, status, note }) => {
    const { part, now, then } = sides.get(`${kind} ${key}`) ?? {};
    const name = kind === 'files' && !via && isWithin(key, root) ? key.slice(root.length) : label;
    const [from, to] = [then && 'a', now && 'b'].map((side) =>
      side ? `${side}/${name.replace(/^\//, '')}` : '/dev/null',
    );
    const patch = part ? patchOf(part, [then, now], [from ?? '', to ?? '']) : '';
    const remark = status === 'ready' ? '' : `# ${label}: ${note}\n`;
    return (
      remark +
      (patch.includes('\n@@') || (patch === '' && then && now)
        ? patch
        : `# ${label}${then ? (now ? '' : ' is removed') : ' is new'}\n${patch}`)
    );
  });
  return patches.join('');
}

/**
 * What the previewed calls did to these items, from their first *before* to their last *after*, whatever came later.
 * Only a later backup or the item itself has the content that they left. Without it, a diff goes up to now.
 */
export async function callDiffs(
  { stages }: Pick<Preview, 'stages'>,
  shown: UndoItem[],
): Promise<(UndoItem & { diff: string })[]> {
  const sides = await sidesOf(stages.flat(), shown);
  const changes = grouped(
    stages.flat().flatMap((part) => part.changes),
    ({ part, key }) => `${part.step.kind} ${key}`,
  );
  const diffs: (UndoItem & { diff: string })[] = [];
  for (const item of shown) {
    const name = `${item.kind} ${item.key}`;
    const [{ part, now } = {}, all] = [sides.get(name), changes.get(name)];
    if (!part || !all) {
      diffs.push({ ...item, diff: '' });
      continue;
    }
    const [{ after }, before] = [all[0], all.at(-1)?.before];
    const isAsLeft = isUnread(after) || (item.status === 'ready' && !item.merges && !item.note);
    const left = isAsLeft ? now : await savedSide(part, after);
    const isKnown = isAsLeft || left === undefined || left.text !== undefined;
    const to = isKnown ? left : now;
    diffs.push({
      ...item,
      status: 'ready',
      action: before ? (after ? 'revert' : 'restore') : 'remove',
      note: isKnown ? undefined : 'it was changed again, and the diff has that too',
      diff: patchOf(part, [await savedSide(part, before), to], [item.label, item.label]),
    });
  }
  return diffs;
}

async function savedSide(part: Part, entry: ItemEntry | undefined): Promise<Side | undefined> {
  return entry && { meta: entry.meta, text: spelled(part, entry) ?? (await savedText(part, entry)) };
}

async function sidesOf(parts: Part[], shown?: UndoItem[]): Promise<Map<string, Sides>> {
  const wanted = shown && new Set(shown.map(({ key }) => key));
  const found = new Map<string, Sides>();
  for (const part of parts) {
    const changes = part.changes.filter(({ key }) => wanted?.has(key) ?? true);
    const present = await presentSides(part, changes).catch(() => undefined);
    for (const { key, planned, result, before } of present ? changes : []) {
      const name = `${part.step.kind} ${key}`;
      const then = await savedSide(part, planned ? result : before);
      found.set(name, { ...(found.get(name) ?? { part, now: present?.get(key) }), then });
    }
  }
  return found;
}

async function presentSides(part: Part, changes: Change[]): Promise<Map<string, Side>> {
  const present = new Map<string, Side>();
  const wanted = new Set(changes.map(({ key }) => key));
  for await (const item of wanted.size > 0 ? part.source(part.scope(changes)).items() : []) {
    if (wanted.has(item.key) && !('gap' in item))
      present.set(item.key, { meta: item.meta, text: spelled(part, item) ?? (await textOf(item.content)) });
  }
  return present;
}

function patchOf(
  { driver }: Part,
  [from, to]: (Side | undefined)[],
  [old, next]: [string, string],
  headers: string[] = [],
): string {
  const [a, b] = [from, to].map((side) => (side ? side.text : ''));
  const fields = from && to && !driver.text ? fieldChanges(from.meta, to.meta) : '';
  if (a === undefined || b === undefined) return `${fields}The content is binary, large or unreadable.\n`;
  const patch =
    a === b ? '' : createTwoFilesPatch(old, next, a, b, headers[0], headers[1], { timeout: PATIENCE_MILLISECONDS });
  return fields + (patch?.replace(/^(Index: .*\n)?=+\n/, '') ?? 'The content differs throughout.\n');
}

function spelled({ driver }: Part, item: { key: string; meta: unknown; content?: unknown }): string | undefined {
  return item.content ? undefined : driver.text?.(item.key, item.meta);
}

function savedText(part: Part, entry: ItemEntry | undefined): Promise<string | undefined> {
  return textOf(entry && !isUnread(entry) ? part.backup.item(entry).content : undefined);
}

async function textOf(content: Content | undefined): Promise<string | undefined> {
  if ((content?.size ?? 0) > MOST_TEXT_BYTES) return undefined;
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let text = '';
  try {
    for await (const piece of content?.open() ?? []) {
      text += decoder.decode(piece, { stream: true });
      if (text.length > MOST_TEXT_BYTES || piece.includes(0)) return undefined;
    }
    return text + decoder.decode();
  } catch {
    return undefined;
  }
}

function fieldChanges(now: unknown, saved: unknown): string {
  const fields = (meta: unknown): Record<string, unknown> =>
    typeof meta === 'object' && meta !== null ? { ...meta } : { value: meta };
  const [from, to] = [fields(now), fields(saved)];
  const show = (name: string, value: unknown): string =>
    name === 'mode' && typeof value === 'number' ? value.toString(8) : (JSON.stringify(value) ?? 'none');
  return Object.keys({ ...from, ...to })
    .filter((name) => !INCIDENTAL_FIELDS.includes(name) && show(name, from[name]) !== show(name, to[name]))
    .map((name) => `${name}: ${show(name, from[name])} -> ${show(name, to[name])}\n`)
    .join('');
}
