import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { kernelWatch } from '../../../../sdk/system/watch/abilities.ts';
import { AGENTS, patch, programOf } from './rig/agents.ts';
import { canDrive, drive, itIsProtected, protectedUser, undoSession } from './rig/drive.ts';
import { runIsolated } from './rig/isolate.ts';
import { filesOf } from './rig/story.ts';

describe.skipIf(!canDrive('claude-code'))('the real Claude Code', () => {
  itIsProtected('claude-code');

  it('runs hooks that were installed for the machine, and they approve nothing', async () => {
    const { shell, args } = AGENTS['claude-code'];
    const world = protectedUser('claude-code', '--machine');
    const before = filesOf(world);
    const onlyRm = args.with(args.indexOf('--allowedTools') + 1, 'Bash(rm:*)');
    await drive('claude-code', world, [shell('truncate -s0 keep.txt'), shell('rm draft.txt')], onlyRm);
    expect(world.sh('cat *.txt')).toBe('keep\none\n');
    undoSession(world);
    expect(filesOf(world)).toBe(before);
  });
});

describe.skipIf(!canDrive('codex'))('the real Codex', () => {
  const { shell, args } = AGENTS.codex;

  itIsProtected('codex');

  it('runs the hooks once doctor no longer asks for trust', async () => {
    const world = protectedUser('codex');
    const problems = () => world.unregret(['doctor']).stdout;
    expect(problems()).toContain('until you trust');

    // What /hooks does: it stores the hash that Codex reports for each hook.
    const conversation = `echo '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}'
      echo '{"id":2,"method":"hooks/list","params":{}}'
      until grep -qs '^{"id":2' "$TMPDIR/log"; do sleep 0.1; done`;
    const { output } = await runIsolated(
      world,
      ['sh', '-c', `(${conversation}) | "$0" app-server`, programOf('codex')],
      {},
      [],
    );
    for (const { key, currentHash } of JSON.parse(/^\{"id":2.*/m.exec(output)[0]).result.data[0].hooks) {
      fs.appendFileSync(
        `${world.home}/.codex/config.toml`,
        `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
      );
    }
    expect(problems()).not.toContain('until you trust');

    const before = filesOf(world);
    await drive(
      'codex',
      world,
      [shell('rm draft.txt')],
      args.filter((arg) => !arg.includes('bypass-hook-trust')),
    );
    undoSession(world);
    expect(filesOf(world)).toBe(before);
  });

  it('has a patch in a command backed up once, and what it types into a shell covered too', async () => {
    const world = protectedUser('codex');
    const before = filesOf(world);
    await drive('codex', world, [
      ...AGENTS.codex.removeIn(`${world.home}/data`, 'photos'),
      shell(`apply_patch <<'EOF'\n${patch('notes.txt', 'one', 'two')}EOF`),
      { name: 'exec_command', input: { cmd: 'bash --norc', tty: true, yield_time_ms: 250 } },
      (request) => ({
        name: 'write_stdin',
        input: {
          session_id: Number(/session ID (\d+)/.exec(request)[1]),
          chars: 'rm draft.txt; exit\n',
          yield_time_ms: 30_000,
        },
      }),
    ]);
    expect(world.sh('cat *.txt')).toBe('keep\ntwo\n');
    const listed = world.unregret(['list', '--json']).json();
    expect(listed.map(({ coverage, workspace }) => [coverage, workspace])).toEqual(
      [kernelWatch({ watch: 'auto' }).place ? 'full' : 'partial', 'full', 'full'].map((coverage) => [
        coverage,
        world.cwd,
      ]),
    );
    undoSession(world);
    expect(filesOf(world)).toBe(before);
  });
});
