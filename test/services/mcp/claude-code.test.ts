import fs from 'node:fs';
import { expect, test } from 'vitest';
import { canDrive, drive, protectedUser } from '../../sdk/integrations/harnesses/rig/drive.ts';
import { memory } from '../../sdk/integrations/mcp/client.ts';
import { CLI } from '../../support/world.ts';

test.skipIf(!memory || !canDrive('claude-code'))('Claude Code deletes through the proxy, and undoes it', async () => {
  const world = protectedUser('claude-code');
  const file = `${world.home}/memory.jsonl`;
  const graph = JSON.stringify({ type: 'entity', name: 'api', entityType: 'service', observations: ['on port 80'] });
  fs.writeFileSync(file, graph);
  const ours = (...args) => ({ command: process.execPath, args: [CLI, 'mcp', ...args] });
  const mcpServers = {
    memory: { ...ours('wrap', '--name', 'memory', '--', memory), env: { MEMORY_FILE_PATH: file } },
    unregret: ours(),
  };
  let between: string;
  const undo = () => {
    between = fs.readFileSync(file, 'utf8');
    return { name: 'mcp__unregret__undo_changes', input: {} };
  };

  const { requests } = await drive(
    'claude-code',
    world,
    [{ name: 'mcp__memory__delete_entities', input: { entityNames: ['api'] } }, undo],
    ['-p', 'Tidy up.', '--mcp-config', JSON.stringify({ mcpServers }), '--allowedTools', 'mcp__memory,mcp__unregret'],
  );

  expect([between, fs.readFileSync(file, 'utf8')], requests.at(-1).slice(0, 20_000)).toEqual(['', graph]);
  expect(world.unregret(['list', '--all', '--json']).json()).toMatchObject([
    { undo: true },
    { harness: 'claude-code', kinds: ['memory-graph'], coverage: 'full', undoneBy: expect.any(String) },
  ]);
});
