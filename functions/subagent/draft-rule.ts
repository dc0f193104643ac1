import { HOME, mapWords } from '../../shared/planner/organisation-rules/apply.ts';
import { capturesIn, type Subject } from '../../shared/planner/organisation-rules/match.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import type { Pattern, RuleData } from '../../shared/protocol/planning/rule.ts';
import { leavesOf } from '../../shared/protocol/planning/words.ts';
import type { Experience } from './continuation.ts';

const SUBCOMMAND = /^[a-z][a-z:_-]*$/i;
const OPTION_AND_VALUE = /^(--?[\w-]+=)(.+)$/s;

/**
 * Makes a rule of one command and its steps, with no model. An argument that shows in the steps, or holds a secret, becomes
 * a `{name}`. Returns why not, if no rule can be made.
 */
export function draftRule({ subjects, proposals, home }: Experience): RuleData | string {
  const [only, ...others] = subjects;
  if (!only || others.length > 0) return 'it is not known which of its commands made the change';
  const redactor = new Redactor();
  const subject = redactor.hide(only);
  const steps = proposals.map((proposal) => mapWords(proposal, (word) => redactor.hide(word)));
  const words = 'program' in subject ? subject.args : Object.values(subject.input);
  if (!words.every((word) => ['string', 'number', 'boolean'].includes(typeof word)))
    return 'an argument is not known, or is no plain value';

  const text = steps.flatMap(({ reason: _, kind: __, ...step }) => leavesOf(step)).join('\n');
  const names = new Map<string, string>();
  const open = (word: string): string => {
    const [, option = '', value = word] = OPTION_AND_VALUE.exec(word) ?? [];
    const varies = !/^[-~]|^$/.test(value) && (wholeWords([value]).test(text) || value.includes('UNREGRET_SECRET_'));
    if (varies && !names.has(value)) names.set(value, `value${names.size + 1}`);
    return varies ? `${option}{${names.get(value)}}` : word;
  };
  const pattern = patternOf(subject, open);
  const literal = 'program' in pattern ? pattern.args : Object.values(pattern.input);
  if (literal.some((word) => /\s/.test(word))) return 'an argument is free text, which no other call would repeat';

  const values = wholeWords([...names.keys()].sort((a, b) => b.length - a.length));
  const generalised = steps.map((step) => {
    const filled = mapWords(step, (word) => {
      const start = step.kind === 'files' && home && word.startsWith(`${home}/`) ? `~${word.slice(home.length)}` : word;
      return names.size === 0 ? start : start.replace(values, (value) => `{${names.get(value)}}`);
    });
    return filled.kind === 'files' ? { ...filled, paths: [...new Set(filled.paths.map(upToName))] } : filled;
  });
  const name = 'program' in pattern ? [pattern.program, ...pattern.args].join(' ') : pattern.tool;
  return { description: `What ${name} changes`.slice(0, 300), when: [pattern], steps: generalised };
}

/** The first plain word that is no option's value stays literal, as the subcommand. */
function patternOf(subject: Subject, open: (word: string) => string): Pattern {
  if (!('program' in subject)) {
    const input = Object.entries(subject.input).map(([name, value]) => [name, open(String(value))]);
    return { tool: subject.tool, input: Object.fromEntries(input) };
  }
  const args = subject.args.map(String);
  const subcommand = args.findIndex((word, at) => SUBCOMMAND.test(word) && !/^--?[\w-]+$/.test(args[at - 1] ?? ''));
  return {
    program: subject.program,
    args: args.map((word, at) => (at === Math.max(subcommand, 0) ? word : open(word))),
  };
}

/** Finds these values where they are not part of a longer name or number. */
function wholeWords(values: string[]): RegExp {
  const any = values.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  return new RegExp(String.raw`(?<![\w.-])(?:${any})(?![\w-]|\.\d)`, 'g');
}

/** What lies below the folder that an argument names differs from call to call, so the whole folder is taken. */
function upToName(path: string): string {
  const parts = path.replace(HOME, '~').split('/');
  const last = parts.findLastIndex((part) => capturesIn([part]).length > 0);
  return last < 0 ? path : parts.slice(0, last + 1).join('/');
}
