/** One modifier: `:h`, `:t`, `:r`, `:e`, `:l`, `:u`, or `:s/old/new/` with plain text. */
const MODIFIER = /:(?:([htrelu])|(g?)s([^\w\s\\])((?:(?!\3)[^\\&$`'"])+)\3((?:(?!\3)[^\\&$`'"])*)(?:\3|$))/gy;

const EDITS: Readonly<Record<string, (text: string) => string>> = {
  h: (text) => text.replace(/(?<=[^/])\/+$/, '').replace(/(?:(?<=[^/])\/+)?[^/]*$/, '') || '.',
  t: (text) => text.split('/').findLast((name) => name !== '') ?? '',
  r: (text) => text.replace(/\.[^./]*$/, ''),
  e: (text) => /\.([^./]*)$/.exec(text)?.[1] ?? '',
  l: (text) => text.toLowerCase(),
  u: (text) => text.toUpperCase(),
};

/** What a run of modifiers such as `:t:r` does to a text, or `undefined` if one of them is not followed. */
export function modifierOf(spelled: string): ((text: string) => string) | undefined {
  const found = [...spelled.matchAll(MODIFIER)];
  if (found.map(([each]) => each).join('') !== spelled) return undefined;
  return (text) =>
    found.reduce(
      (value, [, letter = '', all, , from = '', to = '']) =>
        EDITS[letter]?.(value) ?? value[all ? 'replaceAll' : 'replace'](from, () => to),
      text,
    );
}
