import type { Restrictions } from './additions.ts';

/** Extracts every possible restriction from the text of a faulty settings file, so that a fault loosens nothing. */

/** Comments, quoted text with any kind of quote, brackets, and bare words. */
const TOKEN =
  /\/\/.*|\/\*\s[\s\S]*?(?:\*\/|$)|"((?:\\.|[^"\\\r\n])*)"|['‘’“”]([^'‘’“”\r\n]*)['‘’“”]|[[\]{}:=]|[^\s"'‘’“”[\]{}:=,]+/g;
const LIKE_NEVER_CAPTURE = /^[^/.*]*(?:nev[ea]?r|capt)|\.never/i;
const LISTS = { paths: /^(?:pa|file|dir|fold)/i, tables: /^(?:ta|coll)/i, hosts: /^(?:ho|serv)/i };

interface Token {
  text: string;
  type: 'name' | 'value' | 'open' | 'close';
}

/** `names` are the settings that the file may have. Each ends a `neverCapture` whose bracket is not closed. */
export function restrictionsIn(text: string, names: string[]): Restrictions {
  const tokens = tokensOf(text);
  const values = new Set(tokens.flatMap(({ text, type }) => (type === 'value' ? text.toLowerCase() : [])));
  return {
    neverCapture: patternsIn(tokens, names),
    planning: (['local', 'redacted'] as const).find((choice) => values.has(choice)),
    onGap: (['deny', 'ask'] as const).find((choice) => values.has(choice)),
  };
}

/** Every value under a name like `neverCapture`. A value whose list is not clear goes into all three. */
function patternsIn(tokens: Token[], names: string[]): Restrictions['neverCapture'] {
  const found: Restrictions['neverCapture'] = { paths: [], tables: [], hosts: [] };
  const all = Object.keys(LISTS) as (keyof typeof LISTS)[];
  let [inside, depth, lists] = [false, 0, all];
  for (const { text, type } of tokens) {
    if (type === 'name') {
      const last = text.replace(/^.*capture[._-]?/i, '');
      const named = all.filter((list) => LISTS[list].test(last));
      lists = named.length > 0 ? named : all;
      // Accept a list outside `neverCapture`: a misplaced bracket put it there.
      if (LIKE_NEVER_CAPTURE.test(text) || Object.hasOwn(LISTS, text)) [inside, depth] = [true, inside ? depth : 0];
      else if (depth <= 0 || names.includes(text)) inside = false;
    } else if (type !== 'value') depth += type === 'open' ? 1 : -1;
    else if (inside && !['', 'null', 'true', 'false'].includes(text)) {
      const patterns = [text, ...text.split(/\s*,\s*/)].filter(Boolean).map((one) => one.replaceAll('\uFFFD', '*'));
      for (const list of lists) found[list].push(...new Set(patterns));
    }
  }
  return found;
}

function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  for (const [whole, quoted, loosely] of text.matchAll(TOKEN)) {
    const last = tokens.at(-1);
    const isName =
      last?.type === 'value' && (/^[:=]$/.test(whole) || (/^[[{]$/.test(whole) && /^\w+$/.test(last.text)));
    if (isName) last.type = 'name';
    if (/^(?:\/\/|\/\*\s|[:=]$)/.test(whole)) continue;
    const type = /^[[{]$/.test(whole) ? 'open' : /^[\]}]$/.test(whole) ? 'close' : 'value';
    tokens.push({ text: quoted?.replace(/\\(["\\/])/g, '$1') ?? loosely ?? whole, type });
  }
  return tokens;
}
