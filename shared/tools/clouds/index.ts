import { matcher } from '../../pattern.ts';
import { type Arg, after, prefixOf, show, textOf } from '../../shell/arg.ts';
import type { Rule } from '../../shell/rules/rule.ts';
import { HOSTS } from './hosts.ts';
import { PROVIDERS } from './providers.ts';
import type { Loss, Tool } from './tool.ts';

/** Options that make a command a dry run. */
const REHEARSAL = /^(?:--help|--dry[-_]?run(?:=true)?|--preview-only|--generate-cli-skeleton(?:=.*)?)$/;
const NAMING = /^--?(?:n|a|app|stack|name|[\w-]+-(?:names?|ids?|identifier|arn|url)|ids?|resource-group)(?==|$)/;
const LONGEST_NAME = 80;

interface Destruction {
  command: string;
  what: string;
  /** The name of the thing that is destroyed, if the call gives one. */
  name: Arg | undefined;
}

/** Commands that are known to destroy state which no driver can save. Any other command of these tools is opaque. */
export const cloudRules: Rule[] = [...PROVIDERS, ...HOSTS].map((tool) => ({
  programs: tool.programs,
  claims: (args) => destructionBy(tool, args) !== undefined,
  apply(run) {
    const { command, what, name } = destructionBy(tool, run.args) as Destruction;
    const named = name === undefined ? '' : ` (${show(name).slice(0, LONGEST_NAME)})`;
    run.gap('unsupported', `${run.program} ${command}${named} destroys ${what}. unregret cannot back that up`, true);
    if (tool.runsCode) run.opaque(`${run.program} runs the project's own code`);
  },
}));

function destructionBy(tool: Tool, args: readonly Arg[]): Destruction | undefined {
  if (args.some((arg) => REHEARSAL.test(textOf(arg) ?? '')) || ['help', '-h'].includes(textOf(args.at(-1)) ?? ''))
    return undefined;
  const { words, leading } = operandsOf(tool, args);
  const line = ` ${args.map(show).join(' ')} `;
  for (const [pattern, entry] of Object.entries(tool.losses)) {
    const length = matchedLength(pattern, words, leading);
    if (length === 0) continue;
    const loss: Loss | null = typeof entry === 'string' ? { what: entry } : entry;
    if (!loss || loss.when?.test(line) === false || loss.unless?.test(line)) return undefined;
    const name = length < leading ? words[length] : nameIn(args);
    return { command: words.slice(0, length).map(show).join(' '), what: loss.what, name };
  }
  return undefined;
}

/** `leading` counts the words that are surely no option's value. */
function operandsOf({ valued = '', channels = [] }: Tool, args: readonly Arg[]): { words: Arg[]; leading: number } {
  const takesValue = valued.split(/\s+/);
  const words: Arg[] = [];
  let leading: number | undefined;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    const text = prefixOf(arg);
    if (!text.startsWith('-')) {
      if (words.length > 0 || !channels.includes(text)) words.push(arg);
    } else if (takesValue.includes(text)) at++;
    else if (words.length > 1 && !text.includes('=')) leading ??= words.length;
  }
  return { words, leading: leading ?? words.length };
}

/** How many words a pattern takes, or 0. */
function matchedLength(pattern: string, words: readonly Arg[], leading: number): number {
  const parts = pattern.split(' ');
  const fits = (part: string, word: Arg | undefined): boolean =>
    typeof word === 'string' && part.split('|').some((one) => (one.includes('*') ? matcher(one)(word) : one === word));
  if (parts[0] !== '**') return parts.every((part, at) => fits(part, words[at])) ? parts.length : 0;
  // What follows another verb is a name: `az vm show delete` removes nothing.
  const verb = words.slice(0, leading).findIndex((word) => fits(`${parts[1]}|${OTHER_VERBS}`, word));
  return verb > 0 && fits(parts[1] as string, words[verb]) ? verb + 1 : 0;
}

const OTHER_VERBS = 'create|describe|get|list|show|update|ssh|deploy|execute';

function nameIn(args: readonly Arg[]): Arg | undefined {
  for (const [at, arg] of args.entries()) {
    const option = NAMING.exec(prefixOf(arg))?.[0];
    if (option === undefined || option === '--endpoint-url') continue;
    return prefixOf(arg) === option ? args[at + 1] : after(arg, option.length + 1);
  }
  return undefined;
}
