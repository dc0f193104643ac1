import type { PlainVariables } from '../../protocol/servers/engine.ts';
import { isLiteral } from '../../shell/arg.ts';
import type { Option } from '../../shell/rules/options.ts';
import type { Invocation } from '../../shell/rules/rule.ts';

/**
 * The options that lead a client to its server, as a capture repeats them: each under the first spelling in its entry
 * of the table, and with the paths of `files` made absolute. `undefined` if a value is known only when the call runs.
 */
export function repeated<Name extends string>(
  run: Invocation,
  given: readonly Option<Name>[],
  table: Readonly<Partial<Record<Name, string>>>,
  files: readonly Name[] = [],
): string[] | undefined {
  const words = given.flatMap(({ name, value }) => {
    const [, spelling, attached] = /^([\w-]+)(\[=\])?/.exec(table[name] ?? '') ?? [];
    if (spelling === undefined) return [];
    if (value === undefined) return [spelling];
    if (attached) return [isLiteral(value) ? `${spelling}=${value}` : undefined];
    return [spelling, files.includes(name) ? run.resolve(value) : value];
  });
  return words.every(isLiteral) ? words : undefined;
}

/**
 * The values of some variables, so that an undo from another shell reaches the same server. Beyond a door, where only
 * those that the call sets are known, the rest come from there each time. `undefined` if the call sets one to a value
 * that is not known.
 */
export function pinned(run: Invocation, names: readonly string[]): PlainVariables | undefined {
  const variables: PlainVariables = {};
  for (const name of names) {
    const value = run.env(name);
    if (value !== undefined) variables[name] = value || null;
    else if (run.assigned.has(name)) return undefined;
  }
  return variables;
}
