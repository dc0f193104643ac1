import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { EXAMPLES } from '../../examples/run.ts';
import { AGENTS } from '../../sdk/integrations/harnesses/rig/agents.ts';
import { canIsolate, runIsolated } from '../../sdk/integrations/harnesses/rig/isolate.ts';
import { missing } from '../../support/programs.ts';
import { world as newWorld } from '../../support/world.ts';

const REPOSITORY = path.dirname(EXAMPLES);
const SCOPE = path.join(REPOSITORY, '.tools/examples/node_modules/@anthropic-ai');
const installed = fs.existsSync(SCOPE) || missing('The Claude Agent SDK', 'bash scripts/services/examples.sh');

test.skipIf(!installed || !canIsolate())("the Claude Agent SDK's own tools are backed up and undone", async () => {
  const world = newWorld();
  world.sh('mkdir drafts; echo one >drafts/a.txt; chmod 600 drafts/a.txt');
  const before = world.tree(world.cwd);
  // A project of the user's, with both packages installed.
  const project = path.join(world.root, 'project');
  fs.mkdirSync(`${project}/node_modules`, { recursive: true });
  fs.symlinkSync(REPOSITORY, `${project}/node_modules/unregret`);
  fs.symlinkSync(SCOPE, `${project}/node_modules/@anthropic-ai`);
  fs.copyFileSync(`${EXAMPLES}/claude-agent-sdk.mjs`, `${project}/agent.mjs`);

  const agent = AGENTS['claude-code'];
  const { status, output } = await runIsolated(world, [process.execPath, `${project}/agent.mjs`], agent.env(world), [
    agent.shell('rm -r drafts'),
    { name: 'Write', input: { file_path: `${world.cwd}/summary.md`, content: 'Tidied.' } },
  ]);

  expect(status, output).toBe(0);
  expect(output).toContain(`exact restore ${world.cwd}/drafts/a.txt\n`);
  expect(output).toContain(`exact remove ${world.cwd}/summary.md\n`);
  expect(world.tree(world.cwd)).toBe(before);
});
