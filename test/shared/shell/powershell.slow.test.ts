import { cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { planLocally } from '../../../sdk/core/facts/facts.ts';
import { classify } from '../../../shared/planner/classify.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { commandLine } from '../../../shared/shell/quote.ts';
import { filePaths } from '../../support/planner.ts';
import { needs } from '../../support/programs.ts';
import { seeded } from '../../support/random.ts';
import { scratch } from '../../support/scratch.ts';
import { changedPaths, places, snapshot, uncovered } from './changes.ts';
import { commands, TREE } from './powershell-grammar.ts';

const SEED = Number(process.env.UNREGRET_TEST_SEED ?? 1);
const RUNS = Number(process.env.UNREGRET_TEST_RUNS ?? 300);
const pwsh = needs('pwsh', 'run .ci/install');

/** PowerShell is slow to start, so one process gives each command a new runspace and a new copy of the tree. */
const RUNNER = `param($root, $folder)
$at = 0
foreach ($command in Get-Content -Raw "$root/commands.json" | ConvertFrom-Json) {
  [Environment]::CurrentDirectory = $root
  [IO.Directory]::Move("$root/tree-$at", $HOME)
  [Environment]::CurrentDirectory = $folder
  $shell = [PowerShell]::Create([Management.Automation.Runspaces.InitialSessionState]::CreateDefault2())
  try { $null = $shell.AddScript($command).Invoke() } catch {}
  $shell.Dispose()
  [IO.Directory]::Move($HOME, "$root/tree-$at")
  $at++
}`;

test.skipIf(!pwsh)(
  'whatever a generated command changes in PowerShell lies within its plan',
  { timeout: 600_000 },
  async () => {
    const box = scratch();
    box.sh(TREE);
    const context = {
      env: box.env,
      policy: DEFAULT_POLICY,
      workspace: { root: box.cwd, protect: [] },
      signal: new AbortController().signal,
    };
    const next = commands(seeded(SEED));
    const understood = [];
    for (let run = 0; run < RUNS; run++) {
      const command = next();
      const line = commandLine(['pwsh', '-NoProfile', '-Command', command]);
      const { plan } = await planLocally({ tool: 'shell', input: { command: line }, cwd: box.cwd }, context);
      if (plan.verdict === 'opaque' || plan.gaps.length > 0) continue;
      cpSync(box.home, `${box.root}/tree-${understood.length}`, { recursive: true, verbatimSymlinks: true });
      understood.push({ command, plan, captured: places(filePaths(plan)), verdict: classify(line) });
    }
    const before = snapshot(box.home);
    rmSync(box.home, { recursive: true });
    writeFileSync(`${box.root}/commands.json`, JSON.stringify(understood.map(({ command }) => command)));
    writeFileSync(`${box.root}/runner.ps1`, RUNNER);
    const own = `${box.root}/xdg`;
    Object.assign(box.env, {
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    });
    Object.assign(box.env, { XDG_DATA_HOME: own, XDG_CONFIG_HOME: own, XDG_CACHE_HOME: own });
    const argv = [pwsh, '-NoProfile', '-NonInteractive', '-File', `${box.root}/runner.ps1`, box.root, box.cwd];
    const { status, stderr } = box.try(`mkdir ${own}; ${commandLine(argv)} </dev/null >/dev/null`);
    expect([status, stderr.match(/runner\.ps1.*/s)?.[0].slice(0, 500)]).toEqual([0, undefined]);

    const missed = [];
    let changing = 0;
    for (const [at, { command, plan, captured, verdict }] of understood.entries()) {
      renameSync(`${box.root}/tree-${at}`, box.home);
      const after = snapshot(box.home);
      const changes = changedPaths(before, after).length > 0;
      changing += Number(changes);
      const faults = [
        ...uncovered(before, after, captured, places(filePaths(plan))),
        ...(changes && verdict === 'read-only' ? ['is not read-only'] : []),
      ];
      if (faults.length > 0) missed.push(`${command}\n  ${faults.slice(0, 3).join('\n  ').replaceAll(box.home, '~')}`);
      rmSync(box.home, { recursive: true });
    }
    expect(missed).toEqual([]);
    // The property says little unless most commands are understood, and many change something.
    expect(understood.length).toBeGreaterThan(RUNS * 0.7);
    expect(changing).toBeGreaterThan(RUNS / 2);
  },
);
