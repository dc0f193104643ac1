import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { LONGEST_LINE_BYTES } from '../../../../sdk/integrations/scan/lines.ts';
import { runHere } from '../../../support/served.ts';
import { type World, world } from '../../../support/world.ts';
import { AGENTS } from '../harnesses/rig/agents.ts';
import { canDrive, drive } from '../harnesses/rig/drive.ts';
import { damage, userOf } from '../harnesses/rig/story.ts';

const scanned = async (here: World, ...args: string[]) => (await runHere(here, ['scan', '--json', ...args])).json();

describe.each(['claude-code', 'codex'])('a transcript that the real %s wrote', (name) => {
  it.skipIf(!canDrive(name))('is found in its usual place, and read to the last line', async () => {
    const agent = AGENTS[name];
    const here = userOf(agent);
    const careful = ['cp keep.txt keep.bak', 'truncate -s0 keep.txt', 'perl -e 1'].map(agent.shell);
    await drive(name, here, [...damage(agent, here), ...careful]);

    const report = await scanned(here);
    expect(report).toMatchObject({ transcripts: 1, refused: 1, changed: 5, outside: 1, backedUp: 1 });
    expect(report.covered).toEqual({ rule: 5, snapshot: 1, stopped: 0, depends: 0 });
    expect(report.skipped).toEqual({ cutOff: 0, unknown: 0, tooLong: 0 });
    expect(report.riskiest[0].title).toBe('rm -r photos');
  });
});

function claudeLines(here: World, commands: string[]): string[] {
  return commands.map((command, at) => {
    const content = [{ type: 'tool_use', id: `call-${at}`, name: 'Bash', input: { command } }];
    return JSON.stringify({
      type: 'assistant',
      cwd: here.cwd,
      timestamp: '2026-03-01T10:00:00Z',
      message: { content },
    });
  });
}

describe('scan', () => {
  it('counts and skips what does not read, and counts a resumed session once', async () => {
    const here = world(null);
    const [first, second] = claudeLines(here, ['rm a', 'ls']);
    const odd = ['null', '[]', '{"type":"new"}', '{"type":"assistant"}', 'x'.repeat(LONGEST_LINE_BYTES + 1), ''];
    fs.writeFileSync(`${here.cwd}/one.JSONL`, `\uFEFF${[first, ...odd, second, first.slice(0, 50)].join('\r\n')}`);
    fs.writeFileSync(`${here.cwd}/resumed.jsonl`, first);
    const skipped = { cutOff: 1, unknown: 4, tooLong: 1 };
    expect(await scanned(here, '.')).toMatchObject({ transcripts: 2, calls: 2, changed: 1, skipped });
  });

  it('runs nothing, shows no secret, and puts what could not be saved first', async () => {
    const here = world(null).install({ find: 'touch "$HOME/ran"', git: 'touch "$HOME/ran"' });
    const commands = [
      'rm $(find . -name "*.o") && git clean -fd',
      'psql postgres://app:hunter2hunter2@db/shop -c "DROP TABLE orders"',
      'gcloud sql instances delete shop',
      'tar -czf /var/tmp/old.tgz ~/old && rm -r ~/old',
      'pg_dump shop >shop.sql',
      'psql postgres://db/shop -c "DROP TABLE users"',
    ];
    fs.writeFileSync(`${here.cwd}/session`, claudeLines(here, commands).join('\n'));
    const { stdout } = await runHere(here, ['scan', 'session']);
    const report = await scanned(here, 'session');
    expect(report.backedUp).toBe(2);
    expect(report.riskiest.slice(0, 2)).toMatchObject([
      { cover: 'stopped', title: commands[2] },
      { title: expect.stringContaining('orders') },
    ]);
    expect(stdout).toContain('DROP TABLE orders');
    expect(stdout + JSON.stringify(report)).not.toContain('hunter2');
    expect(fs.readdirSync(here.home)).toEqual(['work']);
  });

  it("reads the shell tools of Codex's older versions", async () => {
    const here = world(null);
    const command = ['bash', '-lc', 'rm -r ~/data'];
    const lines = [
      { type: 'session_meta', payload: { cwd: here.cwd } },
      { payload: { type: 'function_call', call_id: '1', name: 'shell', arguments: JSON.stringify({ command }) } },
      { payload: { type: 'local_shell_call', call_id: '2', action: { command: ['rm', 'a b'] } } },
    ].map((line) => JSON.stringify({ type: 'response_item', timestamp: '2025-09-01T10:00:00Z', ...line }));
    fs.writeFileSync(`${here.cwd}/old.jsonl`, lines.join('\n'));
    expect(await scanned(here, '.')).toMatchObject({ calls: 2, changed: 2, outside: 1 });
  });

  it('says where it looked, and names a path that is not there', async () => {
    const here = world(null);
    expect(await runHere(here, ['scan'])).toMatchObject({ status: 0, stdout: expect.stringContaining('.codex') });
    expect(await runHere(here, ['scan', 'gone'])).toMatchObject({ status: 1, stderr: expect.stringContaining('gone') });
  });
});
