import { spelledAs } from '../system/settings/user-file.ts';
import { type Run, UsageError } from './command.ts';

/** The options of one verb, and the fewest and the most arguments after it. None by default. */
interface Takes {
  flags?: string[];
  args?: [number, number];
}

/** For a command such as `token create`. An option that belongs to another verb is refused, not ignored. */
export function verbOf<Verb extends string>(
  { args: [given = '', ...args], flags }: Pick<Run, 'args'> & { flags: object },
  verbs: Record<Verb, Takes>,
): { verb: Verb; args: string[] } {
  const verb = oneOf('The first argument', given, Object.keys(verbs) as Verb[]);
  const { flags: own = [], args: [least, most] = [0, 0] } = verbs[verb];
  const stray = Object.keys(flags).find((name) => name !== 'json' && !own.includes(name));
  if (stray) throw new UsageError(`\`${verb}\` does not take --${stray}.`);
  if (args.length < least) throw new UsageError(`\`${verb}\` needs an argument.`);
  if (args.length > most) throw new UsageError(`The argument "${args[most]}" is one too many.`);
  return { verb, args };
}

export function oneOf<Choice extends string>(what: string, given: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((one) => one === spelledAs(given, choices));
  if (choice) return choice;
  throw new UsageError(`${what} must be one of ${choices.join(', ')}${given ? `, not "${given}"` : ''}.`);
}
