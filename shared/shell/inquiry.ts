import type { AgentShell, Answer, Fact, Question } from '../protocol/planning/fact.ts';
import { LIMITS } from './limits.ts';

const LONGEST_NAME = 256;

/** The facts of one request, and the questions that they leave open. */
export class Inquiry {
  readonly #facts = new Map<string, Fact>();
  readonly #open = new Map<string, Question>();
  #outputs: number;
  /** Set when no questions will be answered, so none need be prepared. */
  readonly mute: boolean;
  /** Absent if the call runs in bash, with just the environment that the facts tell of. */
  readonly shell: AgentShell | undefined;

  constructor(facts?: readonly Fact[]) {
    this.mute = facts === undefined;
    this.shell = facts?.find((fact) => fact.kind === 'shell')?.value ?? undefined;
    for (const fact of facts ?? []) this.#facts.set(keyOf(fact), fact);
    this.#outputs = facts?.filter(({ kind }) => kind === 'output').length ?? 0;
  }

  get questions(): Question[] {
    return [...this.#open.values()];
  }

  get facts(): Fact[] {
    return [...this.#facts.values()];
  }

  get waiting(): boolean {
    return this.#open.size > 0;
  }

  /** The answer, or `undefined` while there is none. Budgets count the facts too, so they hold over all rounds. */
  ask<Q extends Question>(question: Q): Answer<Q> {
    const key = keyOf(question);
    const fact = this.#facts.get(key);
    if (!fact && !this.#open.has(key) && this.#affords(question)) {
      this.#open.set(key, question);
      if (question.kind === 'output') this.#outputs++;
    }
    return fact?.value as Answer<Q>;
  }

  #affords(question: Question): boolean {
    if (question.kind === 'workspace') return true;
    if (this.#facts.size + this.#open.size >= LIMITS.questions) return false;
    if (question.kind === 'output') return this.#outputs < LIMITS.outputs && question.cwd.length <= LIMITS.path;
    return subjectOf(question).length <= (question.kind === 'env' ? LONGEST_NAME : LIMITS.path);
  }
}

function keyOf(question: Question): string {
  return `${question.kind} ${subjectOf(question)}`;
}

function subjectOf(question: Question): string {
  switch (question.kind) {
    case 'env':
      return question.name;
    case 'path':
    case 'real':
    case 'file':
      return question.path;
    case 'glob':
    case 'links':
      return question.pattern;
    case 'output':
      return `${question.cwd}\0${question.command}`;
    case 'mcp':
      return question.server;
    case 'databases':
      return question.folder;
    case 'shell':
    case 'workspace':
      return '';
  }
}
