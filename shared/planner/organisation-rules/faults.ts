import { footprintOf } from '../../kinds/registry.ts';
import { findSecrets } from '../../privacy/detect.ts';
import type { Proposal, RuleData } from '../../protocol/planning/rule.ts';
import { leavesOf, VARIABLE } from '../../protocol/planning/words.ts';
import { Inquiry } from '../../shell/inquiry.ts';
import { PROGRAMS_BEYOND_FILES } from '../../tools/rulebook.ts';
import { provenReach } from '../bounds.ts';
import { HOME, mapWords, stepsFor } from './apply.ts';
import { CAPTURE, capturesIn, wordsOf } from './match.ts';

/** The option after which an interpreter takes a word as code, where a captured value would not stay text. */
const RUNS_CODE = /^(?:-[a-z]*[ce]|--eval|--command)$/;
const STARTS_OPEN = /^\$?\{[A-Za-z_]\w*\}/;
const NO_NAME = /(?<!\$)\{(?:\w+(?:[-. ]\w+)+| \w+ )\}/;
/**
 * Unexpanded wildcards, variables or `~`. A rule with such a path would save nothing, yet keep the call from a model.
 */
const UNEXPANDED = /\*|\$\{?[A-Za-z_]|^~/;

/** Why a rule that has the right shape still cannot be used, if anything. */
export function faultOf({ when, steps }: RuleData): string | undefined {
  const misspelled = when.flatMap(wordsOf).find((word) => NO_NAME.test(word));
  if (misspelled) return `"${misspelled}" would be taken literally: a {name} has only letters, digits and _`;
  const unnamed = when.findIndex((pattern) => 'program' in pattern && /[\s/]/.test(pattern.program));
  if (unnamed >= 0) return `when.${unnamed}.program must be a name alone, without its folder or arguments`;
  const used = capturesIn(steps.flatMap(wordsIn));
  for (const [at, words] of when.map(wordsOf).entries()) {
    if (words.some((word) => capturesIn([word]).length > 1)) return `when.${at} has two {names} in one word`;
    const missing = used.find((name) => !capturesIn(words).includes(name));
    if (missing) return `the steps use {${missing}}, which when.${at} does not take`;
  }
  for (const [at, step] of steps.entries()) {
    const fault = step.kind === 'command' ? commandFault(step.command, step.restore ?? []) : typedFault(step);
    if (fault) return `steps.${at} cannot be run: ${fault}`;
    const open = step.kind === 'files' && step.paths.find((path) => UNEXPANDED.test(path.replace(HOME, '')));
    if (open) return `steps.${at} would take "${open}" literally: only ~ and a {name} are expanded in a path`;
  }
  // A `{name}` stands for a secret in the call, and is not itself a secret.
  const lines = steps.flatMap((step) => (step.kind === 'typed' ? wordsIn(step) : wordsIn(step).join(' ')));
  const texts = [...when.map((pattern) => wordsOf(pattern).join(' ')), ...lines];
  return texts.some(holdsSecret) || steps.some(spellsSecret)
    ? 'it holds a secret; take that from the call with a {name}'
    : undefined;
}

/** Whether any of a rule's text is a path that belongs to one user or checkout. */
export function holdsUserPath(rule: RuleData, own: readonly string[]): boolean {
  const isOwn = (text: string): boolean => own.some((path) => path.length > 1 && text.includes(path));
  return leavesOf(rule).some((text) => /(?<![\w.~}])\/(?:(?:home|Users)\/[^/]|root\b)/.test(text) || isOwn(text));
}

function wordsIn(step: Proposal): string[] {
  const words: string[] = [];
  mapWords(step, (word) => {
    words.push(word);
    return word;
  });
  return words;
}

/** Checks with sample values: a URL for a `{name}` or a variable that starts a word, or else text everywhere. */
function typedFault(step: Proposal): string | undefined {
  if (step.kind === 'files') return undefined;
  if (step.kind === 'like') {
    const [program = ''] = step.command;
    if (!PROGRAMS_BEYOND_FILES.includes(program)) return `no built-in rule gives a typed step for ${program}`;
    // What the command does may turn on a whole word, such as a URL's scheme. Each real call is checked again.
    if (step.command.some((word) => STARTS_OPEN.test(word))) return undefined;
  }
  const faults = ['https://example.com', 'example'].map((start) => {
    const sample = mapWords(step, (word) =>
      word.replace(STARTS_OPEN, start).replace(VARIABLE, '1').replace(CAPTURE, '1'),
    );
    const found = stepsFor(sample, { cwd: '/', inquiry: new Inquiry([{ kind: 'env', name: 'HOME', value: '/' }]) });
    return typeof found === 'string' ? found : undefined;
  });
  return faults.every(Boolean) ? faults[0] : undefined;
}

function commandFault(command: readonly string[], restore: readonly string[]): string | undefined {
  if (capturesIn(restore.filter((_, at) => at === 0 || RUNS_CODE.test(restore[at - 1] ?? ''))).length > 0) {
    return 'its restore command would run a {name} as code';
  }
  // Check with sample values: a URL at the start of a word, text elsewhere. Each real call is checked again.
  const sample = command.map((word) =>
    word
      .replace(/^\$?\{\w+\}/, 'https://example.com')
      .replace(VARIABLE, '1')
      .replace(CAPTURE, '1'),
  );
  const reach = provenReach(sample);
  return typeof reach === 'string' ? reach : undefined;
}

function spellsSecret(step: Proposal): boolean {
  const footprint = step.kind === 'typed' ? footprintOf({ kind: step.of, target: step.target }) : '';
  const { secrets = [] } = typeof footprint === 'string' ? {} : footprint;
  return secrets.some((secret) => typeof secret === 'string' && capturesIn([secret]).length === 0);
}

function holdsSecret(written: string): boolean {
  const text = written.replace(CAPTURE, '$${$1}');
  const literal = (span: string): boolean => /[a-z\d]/i.test(span.replace(/\$\{\w+\}?/g, ''));
  return text.includes('UNREGRET_SECRET_') || findSecrets(text).some((span) => literal(text.slice(...span)));
}
