import { distinct, type State } from '../state.ts';

export type Status = 'ok' | 'failed';
/** How a command ends: with a status, or by jumping out of a loop, a function or the shell. */
export type Exit = Status | `${'return' | 'exit'} ${Status}` | `${'break' | 'continue'} ${number}`;

export const STATUSES: readonly Status[] = ['ok', 'failed'];

/** The states in which a command may end, by the way it ends. */
export class Outcome {
  readonly #states = new Map<Exit, readonly State[]>();

  /** A command that succeeded, failed, or, with `undefined`, did either. */
  static of(state: State, succeeded?: boolean): Outcome {
    const outcome = new Outcome();
    if (succeeded !== false) outcome.add('ok', [state]);
    if (succeeded !== true) outcome.add('failed', [state]);
    return outcome;
  }

  get exits(): Exit[] {
    return [...this.#states.keys()];
  }

  add(exit: Exit, states: readonly State[]): this {
    if (states.length > 0) this.#states.set(exit, distinct(this.#states.get(exit)?.concat(states) ?? states));
    return this;
  }

  absorb(other: Outcome): this {
    for (const [exit, states] of other.#states) this.add(exit, states);
    return this;
  }

  /** Removes and returns the states that end in these ways. */
  take(...exits: readonly Exit[]): readonly State[] {
    const states: State[] = [];
    for (const exit of exits) {
      states.push(...(this.#states.get(exit) ?? []));
      this.#states.delete(exit);
    }
    return distinct(states);
  }

  /** The same exits, with a changed copy of every state. */
  edited(edit: (copy: State) => void): Outcome {
    const edited = new Map<State, State>();
    const outcome = new Outcome();
    for (const [exit, states] of this.#states) {
      for (const state of states) {
        const copy = edited.get(state) ?? { ...state };
        if (!edited.has(state)) edit(copy);
        edited.set(state, copy);
        outcome.add(exit, [copy]);
      }
    }
    return outcome;
  }
}

/** The outcome of a function's body or a sourced file, as its caller sees it. */
export function returned(outcome: Outcome): Outcome {
  for (const status of STATUSES) outcome.add(status, outcome.take(`return ${status}`));
  return outcome;
}
