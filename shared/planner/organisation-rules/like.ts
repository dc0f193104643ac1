import { through } from '../../doors/hops.ts';
import type { Planned } from '../../kinds/kind.ts';
import { KINDS } from '../../kinds/registry.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import { expand, variablesIn } from '../../protocol/planning/words.ts';
import type { Findings } from '../../shell/findings.ts';
import { Inquiry } from '../../shell/inquiry.ts';
import { commandLine, quote } from '../../shell/quote.ts';
import { SHELL } from '../../tools/rulebook.ts';
import { isPinned } from '../call-variables.ts';
import type { Subject } from './match.ts';

/** Stands in a word for a value that would not stay text there. The built-in rule then allows for any value. */
export const ANY_VALUE = '\0';
const ANY_VARIABLE = 'UNREGRET_ANY_VALUE';
const MOST_ROUNDS = 8;

/** Where a proposal applies. */
export interface Place extends Pick<Subject, 'cwd' | 'door' | 'assigned'> {
  /** Gives the home folder, and the variables that the proposal names. */
  inquiry: Inquiry;
  /** Which variables a proposal may name. The value of one that is asked for goes to the service. */
  isCalls?(variable: string): boolean;
}

/**
 * The typed steps that the built-in rules give for a command, which is never run. It is read on a machine that has only
 * the variables which it names or pins, so that the client and the service find the same steps. Returns the reason if there are none.
 */
export function stepsLike(command: readonly string[], place: Place): Planned | string {
  const { cwd, door = [], assigned = {}, inquiry, isCalls = () => true } = place;
  const names = variablesIn(command);
  const standIns = names.length > 0 ? KINDS.flatMap((kind) => kind.standIns?.(inquiry) ?? []) : [];
  const [values, facts]: [Record<string, string>, Fact[]] = [{}, []];
  for (const name of new Set([...names, ...(command.some((word) => word.startsWith('~')) ? ['HOME'] : [])])) {
    const isAssigned = Object.hasOwn(assigned, name);
    const standIn = isAssigned ? undefined : standIns.find(({ variable }) => variable === name);
    if (!isAssigned && !standIn && name !== 'HOME' && !isCalls(name))
      return `the call does not use the variable ${name}`;
    const value = isAssigned ? assigned[name] : (standIn?.word ?? inquiry.ask({ kind: 'env', name }));
    if (!value) return `the variable ${name} is not set`;
    values[name] = value;
    if (!standIn && !isAssigned) facts.push({ kind: 'env', name, value });
  }
  // The call may lead its program to another server, as with `PGHOST=`.
  const settings = Object.entries(assigned).flatMap(([name, value]) => (value === null ? [] : `${name}=${value}`));
  const words = [...(settings.length > 0 ? ['env', ...settings] : []), ...expand(command, values)];
  if (door.length > 0 && words.some((word) => word.includes(ANY_VALUE))) return 'a value cannot stand in its command';
  const spell = (word: string): string => word.split(ANY_VALUE).map(quote).join(`"$${ANY_VARIABLE}"`);
  const text = door.length > 0 ? commandLine(through(door, words)) : words.map(spell).join(' ');

  const findings = analyse(text, cwd.startsWith('/') ? cwd : '/', facts, inquiry);
  const steps = [...findings.steps.values()]
    .map((step) => standIns.reduce((pinned, standIn) => standIn.pin(pinned), step))
    .map((step) => (door.length > 0 ? { ...step, door: [...door] } : step));
  if (steps.length === 0) return 'the built-in rules give no typed step for its command';
  return { steps, gaps: [...findings.gaps.values()].filter(({ code }) => code !== 'opaque') };
}

function analyse(text: string, cwd: string, facts: Fact[], machine: Inquiry): Findings {
  for (let round = 1; ; round++) {
    const inquiry = new Inquiry(facts);
    const findings = SHELL.analyse(text, cwd, inquiry);
    if (!inquiry.waiting || round === MOST_ROUNDS) return findings;
    for (const question of inquiry.questions) {
      const isAbsent = question.kind === 'file' || (question.kind === 'env' && question.name !== ANY_VARIABLE);
      if (question.kind === 'env' && isPinned(question.name)) facts.push({ ...question, value: machine.ask(question) });
      else facts.push(isAbsent ? { ...question, value: null } : question);
    }
  }
}
