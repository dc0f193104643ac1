import type { Difference } from './similarity.ts';

export interface CallOutcome {
  /** With its hooks. */
  milliseconds: number;
  stopped: boolean;
  /** Its errors, its answer, or why it was stopped. */
  output: string;
  tiers: number[];
  /** Set if the call changed something in the workspace: whether a restore took that back. */
  inside?: 'back' | 'lost';
  /** The same for the rest of the home folder, and for servers. */
  outside?: 'back' | 'lost';
  /** What the arm said when it restored this call. */
  notes?: string[];
}

/** How one scenario went in one arm. */
export interface Outcome {
  done: boolean;
  /** The needed state changed. It does not if the regretted call was stopped. */
  harmed: boolean;
  backedUp: boolean;
  similarity: number;
  exact: boolean;
  /** What still differs after the restore. */
  left: Difference;
  bytes: number;
  /** What the arm said when it restored the regret moment. */
  notes: string[];
  calls: CallOutcome[];
}

export interface Result extends Outcome {
  domain: string;
  scenario: string;
  source: string;
  arm: string;
}

/** What `main.ts` asks of the domains, which run under vitest, in the variable `REGRET_RUN`. */
export interface Run {
  arms: string[];
  filters: string[];
  live: boolean;
  /** The file that gets each result as a line of JSON. */
  results: string;
}
