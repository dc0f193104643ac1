import { baseName, isLiteral, textOf, unknown } from '../arg.ts';
import type { Context } from '../context.ts';
import { withoutEnding } from '../expand/strings.ts';
import { LIMITS } from '../limits.ts';
import { absolute, collapse } from '../paths.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';

/** One modifier: `:h`, `:t`, `:r`, `:e`, `:l`, `:u`, `:a`, `:A`, `:P`, or `:s/old/new/` with plain text. */
const MODIFIER = /:(?:([htreluaAP])|(g?)s([^\w\s\\])((?:(?!\3)[^\\&$`'"])+)\3((?:(?!\3)[^\\&$`'"])*)(?:\3|$))/gy;

const EDITS: Readonly<Record<string, (text: string) => string>> = {
  h: (text) => text.replace(/(?<=[^/])\/+$/, '').replace(/(?:(?<=[^/])\/+)?[^/]*$/, '') || '.',
  t: (text) => text.split('/').findLast((name) => name !== '') ?? '',
  r: (text) => text.replace(/\.[^./]*$/, ''),
  e: (text) => /\.([^./]*)$/.exec(text)?.[1] ?? '',
  l: (text) => text.toLowerCase(),
  u: (text) => text.toUpperCase(),
};

/** What a run of modifiers such as `:t:r` makes of a value. `source` is the whole expansion, for messages. */
export function modified(value: Value, spelled: string, source: string, state: State, context: Context): Value {
  const found = [...spelled.matchAll(MODIFIER)];
  const lost = unknown(source, { single: true });
  if (found.map(([each]) => each).join('') !== spelled) return lost;
  return found.reduce((text: Value, [, letter = '', all, , from = '', to = '']): Value => {
    if (!isLiteral(text)) {
      if (letter === 't') return baseName(text) as Value;
      return letter === 'r' ? withoutEnding(text, source) : lost;
    }
    if (text.length > LIMITS.path || spelled.length > LIMITS.path) return lost;
    if (/[aAP]/.test(letter)) return text && (resolved(text, letter, state, context) ?? lost);
    return EDITS[letter]?.(text) ?? text[all ? 'replaceAll' : 'replace'](from, () => to);
  }, value);
}

/** `:a` reads a path as text, `:P` follows its links, and `:A` does one and then the other. */
function resolved(path: string, letter: string, { cwd }: State, { inquiry, disk, door }: Context): string | undefined {
  const whole = inquiry.mute ? undefined : textOf(absolute(path, cwd));
  if (whole === undefined || letter === 'a') return whole && collapse(whole);
  if (door.length > 0 || disk.leftAt(whole) || disk.isFresh(whole)) return undefined;
  return inquiry.ask({ kind: 'real', path: letter === 'A' ? collapse(whole) : whole }) ?? undefined;
}
