import { cpSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { planLocally } from '../../../sdk/core/facts/facts.ts';
import { expandGlob } from '../../../sdk/system/disk/glob.ts';
import { isWithin, physical, physicalEntry } from '../../../sdk/system/disk/paths.ts';
import { classify } from '../../../shared/planner/classify.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import { quote } from '../../../shared/shell/quote.ts';
import { filePaths } from '../../support/planner.ts';
import { seeded } from '../../support/random.ts';
import { scratch } from '../../support/scratch.ts';
import { commands, TREE } from './grammar.ts';

const SEED = Number(process.env.UNREGRET_TEST_SEED ?? 1);
const RUNS = Number(process.env.UNREGRET_TEST_RUNS ?? 150);

function snapshot(folder: string, entries = new Map<string, { mode: number; content: string }>()) {
  for (const name of readdirSync(folder)) {
    const path = `${folder}/${name}`;
    // What mktemp names was not there before the call, and no plan holds it.
    if (name.startsWith('tmp.')) continue;
    const stats = lstatSync(path);
    const content = stats.isDirectory()
      ? 'folder'
      : stats.isSymbolicLink()
        ? `link ${readlinkSync(path)}`
        : `file ${readFileSync(path)}`;
    entries.set(path, { mode: stats.mode, content });
    if (stats.isDirectory()) snapshot(path, entries);
  }
  return entries;
}

/** The places that a target stands for, as the tree is now. */
function places(target: FilePath[]) {
  return target.flatMap(({ path, glob, follow, ...rest }) =>
    (glob ? expandGlob(path) : [path]).flatMap((each) =>
      [physicalEntry(each), ...(follow ? [physical(each)] : [])].map((place) => ({ ...rest, place })),
    ),
  );
}

test.each(['bash', 'zsh'])('whatever a generated command changes in %s lies within its plan', async (shell) => {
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
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path)),
    );
    if (changed.length === 0) continue;
    counts.changing++;
    if (classify(command) === 'read-only') missed.push(`${command}\n  is not read-only`);
    const afterwards = places(filePaths(plan));
    for (const path of changed) {
      const [old, now] = [before.get(path), after.get(path)];
      // What is new has no content to lose, and a new folder is implied by what is named inside it.
      const covered = [...captured, ...(old ? [] : afterwards)].some(
        ({ place, recursive, metadata }) =>
          ((!metadata || old?.content === now?.content) && (recursive ? isWithin(path, place) : path === place)) ||
          (!old && isWithin(place, path)),
      );
      if (!covered) missed.push(`${command}\n  ${old ? 'changed' : 'made'} ${path.slice(box.home.length)}`);
    }
    rmSync(box.home, { recursive: true });
    cpSync(`${box.root}/clean`, box.home, copy);
  }
  expect(missed).toEqual([]);
  // The property says little unless most commands are understood, and many change something.
  expect(counts.known).toBeGreaterThan(RUNS / 2);
  expect(counts.changing).toBeGreaterThan(RUNS / 3);
  expect(counts['read-only']).toBeGreaterThan(0);
});
