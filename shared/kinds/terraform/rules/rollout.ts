import { escapePattern } from '../../../pattern.ts';
import { glob, isLiteral, textOf } from '../../../shell/arg.ts';
import { pathFrom } from '../../../shell/paths.ts';
import { list } from '../../../shell/rules/reader.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { Rollout } from '../target.ts';
import { isOn, type Line, lineOf } from './line.ts';

/** Options that affect what is planned. */
const PLANNING = list('target target-file exclude exclude-file replace var var-file refresh refresh-only');
/** What the planner takes for the text of a plan that the call itself saves. */
const SAVED_PLAN = 'planned with ';

/** Tells later commands of the call what a plan that it saves was made with. */
export function notePlan(run: Invocation, line: Line, folder: string): void {
  const file = textOf(line.flags.findLast(({ name }) => name === 'out')?.value);
  const options = planningOptions(line);
  const text = SAVED_PLAN + JSON.stringify({ destroy: isOn(line, 'destroy'), options });
  if (file) run.change(pathFrom(folder, file), { follow: true, ...(options && { leaves: { text } }) });
}

function planningOptions({ flags }: Line): string[] | undefined {
  const given = flags.filter(({ name }) => PLANNING.includes(name));
  if (!given.every(({ value }) => value === undefined || isLiteral(value))) return undefined;
  return given.map(({ name, value }) => (value === undefined ? `-${name}` : `-${name}=${value}`));
}

export function rolloutOf(run: Invocation, line: Line, folder: string): Rollout {
  const options = planningOptions(line);
  const [file, ...others] = line.operands;
  const destroy = line.verb === 'destroy' || isOn(line, 'destroy');
  const rollout: Rollout = { destroy, cwd: run.cwd ?? '/', chdir: textOf(line.chdir), options: options ?? [] };
  if (!options || others.length > 0 || (file !== undefined && !isLiteral(file)))
    return { ...rollout, blind: 'an argument is known only when the call runs' };
  if (file !== undefined) {
    if (!run.changed(pathFrom(folder, file))) return { ...rollout, file };
    const text = run.read(pathFrom(folder, file));
    if (!text?.startsWith(SAVED_PLAN)) return { ...rollout, blind: `the call itself writes ${file}` };
    Object.assign(rollout, savedOptions(text));
  }
  const changed = changedInput(run, folder, rollout.options);
  return changed ? { ...rollout, blind: `the call first changes ${changed}` } : rollout;
}

/** The call could have written any text there, so it is read as a command line again. */
function savedOptions(text: string): Pick<Rollout, 'destroy' | 'options'> {
  const listed = Array.from(text.matchAll(/"(?:[^"\\\p{Cc}]|\\["\\/bfnrt])*"/gu), ([word]): string => JSON.parse(word));
  const line = lineOf(['plan', ...listed]);
  return { destroy: text.includes('"destroy":true'), options: planningOptions(line) ?? [] };
}

/** A file of the configuration that an earlier command of the call may change. */
function changedInput(run: Invocation, folder: string, options: readonly string[]): string | undefined {
  if (!run.afterChanges) return undefined;
  const named = options.flatMap((option) => /^-\w+-file=(.*)/s.exec(option)?.[1] ?? []);
  const patterns = ['', '*/', '*/*/'].flatMap((depth) =>
    ['*.tf', '*.tofu', '*.tfvars', '*.tf*.json'].map((name) => `${escapePattern(folder)}/${depth}${name}`),
  );
  const found = run.changed(folder) ? patterns.flatMap((pattern) => run.expand(glob(pattern)) ?? [folder]) : [];
  return [...named.map((file) => pathFrom(folder, file)), ...found].find(
    (file) => !file.includes('*') && run.changed(file),
  );
}
