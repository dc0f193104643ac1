import { type Arg, after, isLiteral, prefixOf, show, textOf, unknown } from '../../shell/arg.ts';
import type { Invocation } from '../../shell/rules/rule.ts';

/** The parameters of one API operation, by the API's names: `TableName` is `--table-name`. */
export interface Parameters {
  /** `undefined` if it is not given. */
  text(name: string): Arg | undefined;
  /** A structure, from JSON or the CLI's shorthand. `undefined` if it is not given or not understood. */
  structure(name: string): unknown;
  /** Words that follow no option, or follow its value. */
  operands: Arg[];
}

export function readParameters(run: Invocation, words: readonly Arg[]): Parameters {
  const given = new Map<string, Arg>();
  const operands: Arg[] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Arg;
    const [flag, name = '', sign] = /^--([\w-]+)(=|$)/.exec(prefixOf(word)) ?? [];
    const next = words[at + 1];
    if (flag === undefined) operands.push(word);
    else if (sign) given.set(name, after(word, flag.length));
    else given.set(name, next === undefined || prefixOf(next).startsWith('--') ? '' : (words[++at] as Arg));
  }

  function option(name: string): Arg | undefined {
    const flag = name.replace(/\B[A-Z]/g, '-$&').toLowerCase();
    const value = given.get(flag) ?? [...given].find(([short]) => flag.startsWith(short))?.[1];
    const file = value && /^fileb?:\/\//.exec(prefixOf(value))?.[0];
    return file ? (run.read(after(value, file.length)) ?? unknown(show(value), { single: true })) : value;
  }

  const document = option('CliInputJson');
  const fields = parseStructure(textOf(document));
  // Any parameter may be in a document that cannot be read.
  const hidden = option('CliInputYaml') ?? (isObject(fields) ? undefined : document);
  return {
    operands,
    text(name) {
      const field = fieldOf(fields, name);
      return option(name) ?? (typeof field === 'string' ? field : hidden && unknown(`its ${name}`, { single: true }));
    },
    structure(name) {
      const value = option(name);
      return value === undefined ? fieldOf(fields, name) : parseStructure(textOf(value));
    },
  };
}

/** Whether the command only prints help or a template, and sends no request. */
export function onlyExplains(words: readonly Arg[]): boolean {
  return (
    (words.length === 1 && words[0] === 'help') ||
    words.some((word) => isLiteral(word) && word.startsWith('--generate-cli-skeleton'))
  );
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldOf(value: unknown, name: string): unknown {
  return isObject(value) ? value[name] : undefined;
}

function parseStructure(text: string | undefined): unknown {
  const trimmed = text?.trim();
  try {
    return trimmed === undefined ? undefined : JSON.parse(/^[[{]/.test(trimmed) ? trimmed : shorthandAsJson(trimmed));
  } catch {
    return undefined;
  }
}

/** `Objects=[{Key=a}],Quiet=true`. Escapes and bare lists give text that is no JSON. */
function shorthandAsJson(text: string): string {
  const tokens = text.match(/"[^"]*"|'[^']*'|[=,[\]{}]|[^=,[\]{}"'\s][^=,[\]{}]*/g) ?? [];
  if (/\\|@=/.test(text)) return '';
  const json = tokens.map((token) => {
    if (/^[=,[\]{}]$/.test(token)) return token === '=' ? ':' : token;
    return JSON.stringify(/^["']/.test(token) ? token.slice(1, -1) : token.trim());
  });
  return `{${json.join('')}}`;
}
