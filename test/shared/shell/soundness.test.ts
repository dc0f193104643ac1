import { cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { planLocally } from '../../../sdk/core/facts/facts.ts';
import { classify } from '../../../shared/planner/classify.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { quote } from '../../../shared/shell/quote.ts';
import { filePaths } from '../../support/planner.ts';
import { needs } from '../../support/programs.ts';
import { seeded } from '../../support/random.ts';
import { scratch } from '../../support/scratch.ts';
import { changedPaths, places, snapshot, uncovered } from './changes.ts';
import { commands, TREE } from './grammar.ts';

const SEED = Number(process.env.UNREGRET_TEST_SEED ?? 1);
const RUNS = Number(process.env.UNREGRET_TEST_RUNS ?? 150);

const SHELLS = ['bash', 'zsh'].filter((name) => needs(name, `apt-get install ${name}`));

test.each(SHELLS)('whatever a generated command changes in %s lies within its plan', async (shell) => {
  const box = scratch();
  box.sh(TREE);
  const copy = { recursive: true, verbatimSymlinks: true };
  cpSync(box.home, `${box.root}/clean`, copy);
  const context = {
    env: { ...box.env, SHELL: shell },
    policy: DEFAULT_POLICY,
    workspace: { root: box.cwd, protect: [] },
    signal: new AbortController().signal,
  };
  const next = commands(seeded(SEED), shell === 'zsh');
  const missed: string[] = [];
  const counts = { 'read-only': 0, known: 0, opaque: 0, changing: 0 };

  for (let run = 0; run < RUNS; run++) {
    const command = next();
    const { plan } = await planLocally(
      { tool: 'shell', input: { command }, cwd: box.cwd, harness: 'claude-code' },
      context,
    );
    counts[plan.verdict]++;
    if (plan.verdict === 'opaque') continue;
    const before = snapshot(box.home);
    const captured = places(filePaths(plan));
    box.try(`exec ${shell} -c ${quote(command)}`);
    const after = snapshot(box.home);
    if (changedPaths(before, after).length === 0) continue;
    counts.changing++;
    if (classify(command) === 'read-only') missed.push(`${command}\n  is not read-only`);
    missed.push(...uncovered(before, after, captured, places(filePaths(plan))).map((what) => `${command}\n  ${what}`));
    rmSync(box.home, { recursive: true });
    cpSync(`${box.root}/clean`, box.home, copy);
  }
  expect(missed).toEqual([]);
  // The property says little unless most commands are understood, and many change something.
  expect(counts.known).toBeGreaterThan(RUNS / 2);
  expect(counts.changing).toBeGreaterThan(RUNS / 3);
  expect(counts['read-only']).toBeGreaterThan(0);
});
