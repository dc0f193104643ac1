import { createTwoFilesPatch } from 'diff';
import { type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import type { Content } from '../../kinds/driver.ts';
import type { Part } from './part.ts';
import type { UndoItem } from './report.ts';

const MOST_TEXT_BYTES = 1 << 20;
const PATIENCE_MILLISECONDS = 2000;

/** Returns a lookup of each preview item's diff. A diff is empty if there is none, or the state cannot be read. */
export async function diffLookup(parts: Part[]): Promise<(item: UndoItem) => string> {
  const diffs = new Map<string, string>();
  for (const part of parts) {
    const found = await diffsOf(part).catch(() => []);
    for (const [key, diff] of found) diffs.set(`${part.step.kind} ${part.label(key)}`, diff);
  }
  return ({ kind, label }) => diffs.get(`${kind} ${label}`) ?? '';
}

/** For each item that undo would write, by key, a unified diff from what is there to what would be. */
export async function diffsOf(part: Part): Promise<Map<string, string>> {
  const present = new Map<string, { meta: unknown; text: string | undefined }>();
  const wanted = new Set(part.changes.map(({ key }) => key));
  for await (const item of wanted.size > 0 ? part.source(part.scope()).items() : []) {
    if (wanted.has(item.key) && !('gap' in item))
      present.set(item.key, { meta: item.meta, text: spelled(part, item) ?? (await textOf(item.content)) });
  }
  const diffs = new Map<string, string>();
  for (const change of part.changes) {
    const { key, before } = change.rebased?.claim ?? change;
    const { meta, text } = present.get(key) ?? { text: '' };
    const saved = (before && spelled(part, before)) ?? (await savedText(part, before));
    const label = part.label(key);
    const fields = meta !== undefined && before && !part.driver.text ? fieldChanges(meta, before.meta) : '';
    const patch =
      text === undefined || saved === undefined
        ? 'The content is binary, large or unreadable.\n'
        : text === saved
          ? ''
          : createTwoFilesPatch(label, label, text, saved, 'now', 'after undo', { timeout: PATIENCE_MILLISECONDS });
    diffs.set(key, fields + (patch?.replace(/^(Index: .*\n)?=+\n/, '') ?? 'The content differs throughout.\n'));
  }
  return diffs;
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
    .filter((name) => !['mtime', 'inode'].includes(name) && show(name, from[name]) !== show(name, to[name]))
    .map((name) => `${name}: ${show(name, from[name])} -> ${show(name, to[name])}\n`)
    .join('');
}
