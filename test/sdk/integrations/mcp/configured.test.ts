import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { configuredLaunches } from '../../../../sdk/kinds/common/mcp/configured.ts';
import { knownServer } from '../../../../sdk/kinds/common/mcp/known.ts';
import { scratch } from '../../../support/scratch.ts';

function machine(files: (cwd: string) => Record<string, string | object>) {
  const here = scratch();
  for (const [name, content] of Object.entries({ '.git/HEAD': '', ...files(here.cwd) })) {
    const file = path.resolve(here.cwd, name.replace('~', here.home));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  }
  const env = { ...here.env, OUTER: 'outer' };
  const origin = (harness, server = 'my_db') => ({ server, harness, folder: `${here.cwd}/src` });
  return {
    launches: (harness?: string) => configuredLaunches(origin(harness), env),
    fact: (harness: string) => knownServer(origin(harness), here.cwd, env, new AbortController().signal),
  };
}

const servers = (entry: object) => ({ mcpServers: { 'my.db': entry } });

test.each([
  ['claude-code', '.mcp.json', servers({ command: 'a', args: ['${OUTER}'], env: { B: '${UNSET:-b}' } })],
  ['claude-code', '~/.claude.json', servers({ command: 'a', args: ['outer'], env: { B: 'b' } })],
  ['codex', '~/.codex/config.toml', '\ufeff[mcp_servers.my-db]\r\ncommand="a"\r\nargs=["outer"]\r\nenv={B="b"}\r\n'],
  ['gemini-cli', '.gemini/settings.json', servers({ command: 'a', args: ['$OUTER'], env: { B: 'b' } })],
  ['copilot', '~/.copilot/mcp-config.json', servers({ command: 'a', args: ['${OUTER}'], env: { B: 'b' } })],
  ['opencode', 'opencode.jsonc', '// ours\n{"mcp":{"my_db":{"command":["a","{env:OUTER}"],"environment":{"B":"b"},}}}'],
])('%s starts a server as %s says', async (harness, file, content) => {
  const [launch] = await machine(() => ({ [file]: content })).launches(harness);
  expect(launch).toMatchObject({ argv: ['a', 'outer'], env: { B: 'b' } });
  expect(launch.env.OUTER).toBe(harness === 'codex' ? undefined : 'outer');
});

test("Claude Code's own entry for a project beats the project's, and a broken file hides all below it", async () => {
  const user = (cwd) => ({ ...servers({ command: 'user' }), projects: { [cwd]: servers({ command: 'local' }) } });
  const both = machine((cwd) => ({ '~/.claude.json': user(cwd), '.mcp.json': servers({ command: 'project' }) }));
  expect(await both.launches('claude-code')).toMatchObject([{ argv: ['local'] }]);
  const broken = machine(() => ({ '~/.claude.json': user('/other'), '.mcp.json': '{"mcpServers": {' }));
  expect(await broken.launches('claude-code')).toEqual([]);
});

test("the fact has no secret, and no variable that the server's rule does not read", async () => {
  const args = ['--password', 'hunter', '--token=abcdef', 'imap://ann:hunter@mail/'];
  const { fact } = machine(() => ({ '.mcp.json': servers({ command: 'a', args, env: { B: 'b' } }) }));
  const { launch } = await fact('claude-code');
  expect([launch.argv, launch.env]).toEqual([['a', '--password', '***', '--token=***', 'imap://ann:***@mail/'], {}]);
  expect(await fact('codex')).toBeNull();
});
