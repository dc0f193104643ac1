/** Limits that keep planning linear in the size of a call. Past one, a value is unknown or the call is opaque. */
export const LIMITS = {
  /** Characters in a command, a script or a value. */
  text: 1 << 20,
  /** Characters in a path that is followed, and of an unknown word, which a loop could double in every round. */
  path: 4096,
  /** Nesting depth of syntax. */
  nesting: 100,
  /** Nesting depth of functions, scripts and wrappers. */
  calls: 32,
  /** Words from one brace expansion, and rounds of one loop that are followed one by one. */
  items: 1000,
  /** Paths through a script that are tracked separately. */
  states: 8,
  variables: 1000,
  questions: 2000,
  /** Questions that start a process. */
  outputs: 64,
  /** Units of work, about one a word, before loops are no longer followed round by round. */
  work: 40_000,
} as const;
