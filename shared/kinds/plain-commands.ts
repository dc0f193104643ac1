import { hostsOf, through } from '../doors/hops.ts';
import type { Never } from '../format/listed-backup.ts';
import { isNeverHost } from '../privacy/hosts.ts';
import type { Step } from '../protocol/planning/step.ts';
import { commandLine, quote } from '../shell/quote.ts';
import { failing, READ_CHOICE, SCRATCH, TAB } from './common/script-commands.ts';
import type { CommandLimits, KindCommands } from './kind.ts';

export interface CommandOptions {
  /** Policy's patterns. A command leaves out what they match, or fails and says why. */
  never?: Never;
  /** Gives `list` and `revert` in place of `restore`. */
  listings?: boolean;
}

type Scripts = Pick<Step, 'command' | 'restore' | 'list' | 'revert'>;

/** A step's scripts, which pass through its door. It has none if no shell leads there. */
export function scriptsOf(commands: KindCommands, step: Step, { never, listings }: CommandOptions): Scripts {
  const { door = [], precaution } = step;
  const [target, limits] = [step.target as never, { precaution, never }];
  const [plain, restore] = [commands.command(target, limits), commands.restore(target)];
  if (plain === undefined || restore === undefined || door.some(({ via }) => via === 'mcp')) return {};
  const host = forbiddenHost(step, limits);
  const refusal = host && failing(`${host} is never captured, by policy`);
  if (refusal) return listings ? { command: refusal, list: refusal, revert: refusal } : { command: refusal, restore };

  const guard = never && commands.guard?.(target, never);
  const command = guard ? `${guard}\n${plain}` : plain;
  const scripts = listings
    ? (commands.itemised?.(target, limits) ?? asOneItem(commands, step, command, restore))
    : { command, restore };
  const wrap = (script: string): string =>
    door.length === 0 ? script : commandLine(through(door, ['sh', '-c', script]));
  return Object.fromEntries(Object.entries(scripts).map(([name, script]) => [name, wrap(script)]));
}

/** The state is one item, whose fingerprint is that of the command's output. State that is gone lists as nothing. */
function asOneItem(
  { name, stable = 'cat', gone }: KindCommands,
  step: Step,
  command: string,
  restore: string,
): Scripts {
  const key = quote((name?.(step.target as never) ?? step.reason).replaceAll('\n', ' '));
  const unlessGone = gone ? `grep -Eq ${quote(gone)} "$t/errors" || ` : '';
  const run = (script: string): string => commandLine(['sh', '-c', script]);
  return {
    list: `${SCRATCH}
if ${run(command)} </dev/null >"$t/output" 2>"$t/errors"; then
  (${stable}) <"$t/output" >"$t/stable" && printf 'whole:%s${TAB}%s\\n' "$(cksum <"$t/stable")" ${key}
else ${unlessGone}{ cat "$t/errors" >&2; exit 1; }; fi`,
    // With nothing listed there is nothing to save, and the command would fail.
    command: gone
      ? `${SCRATCH}\n${run(command)} </dev/null 2>"$t/errors" || ${unlessGone}{ cat "$t/errors" >&2; exit 1; }`
      : command,
    revert: `${SCRATCH}
${READ_CHOICE}
! grep -q '^-' "$t/chosen" || ${failing('the call made it, and no command removes it')}
${run(restore)} <"$t/saved"`,
  };
}

/** A host that policy closes. Only drivers know which words of a target are hosts, so here each of them counts. */
function forbiddenHost({ kind, target, door = [] }: Step, { never }: CommandLimits): string | undefined {
  if (!never?.hosts.length) return undefined;
  const words = kind === 'files' || kind === 'git' ? [] : valuesIn(target.connection ?? target);
  const hosts = words.flatMap((word) => word.split(/[^\w.-]+/)).filter(Boolean);
  return [...door.flatMap(hostsOf), ...hosts].find((host) => isNeverHost(never.hosts, host));
}

function valuesIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => (name === 'password' ? [] : valuesIn(inner)));
}
