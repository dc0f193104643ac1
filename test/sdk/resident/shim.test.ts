import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { throughShim } from '../../../sdk/resident/shim.ts';
import { socketLink } from '../../../sdk/system/sockets.ts';
import { missing } from '../../support/programs.ts';
import { CLI, type World, world } from '../../support/world.ts';

const perl = fs.existsSync('/usr/bin/perl') || missing('/usr/bin/perl', 'apt-get install perl-base');
const FALSE = '/usr/bin/false';
const SILENCE = { status: 0, stdout: '', stderr: '' };

/** With `node: FALSE`, only a resident process can answer. */
function send(here: World, command: string, { node = process.execPath, env = {}, prefix = '' } = {}) {
  const event = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command }, cwd: here.cwd };
  const [program, ...args] = [...throughShim([node, CLI]), 'hook', 'claude-code'];
  const input = prefix + JSON.stringify({ ...event, session_id: 's' });
  const { status, stdout, stderr } = spawnSync(program, args, {
    env: { ...here.env, ...env },
    input,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

describe.skipIf(!perl)('the shim', () => {
  it('starts the resident process, then carries events, variables and answers to the byte without Node', async () => {
    const here = world();
    here.unregret(['install', 'claude-code']);
    expect(fs.readFileSync(`${here.home}/.claude/settings.json`, 'utf8')).toContain('shim.pl');
    expect(send(here, 'ls', { node: FALSE })).toMatchObject({ status: 1 });
    expect(send(here, 'ls')).toEqual(SILENCE);

    const name = 'caf\u00e9 "\u{1f600}" \\ \n\t';
    fs.writeFileSync(`${here.cwd}/${name}`, 'kept');
    const env = { NAME: name, LANG: 'xx_XX.UTF-8', PERL_UNICODE: 'SD', PERL5OPT: '-MMissing' };
    const padded = `rm "$NAME" # ${'\u00e9'.repeat(200_000)}`;
    expect(send(here, padded, { node: FALSE, env, prefix: '\uFEFF' })).toEqual(SILENCE);
    fs.rmSync(`${here.cwd}/${name}`);
    await here.guard.undo();
    expect(fs.readFileSync(`${here.cwd}/${name}`, 'utf8')).toBe('kept');

    const stopped = send(here, 'rm -r $(caf\u00e9)', { node: FALSE });
    expect(JSON.parse(stopped.stdout).hookSpecificOutput.permissionDecision).toBe('ask');
    expect(send(here, 'ls', { node: FALSE, prefix: '!' })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('not valid JSON'),
    });
  });

  it("protects the call when the resident process is dead, and is not answered by another folder's", async () => {
    const [here, other] = [world(), world()];
    here.hook('PreToolUse', 'ls');
    const link = socketLink(here.env.UNREGRET_HOME);
    fs.symlinkSync(fs.readlinkSync(link), socketLink(other.env.UNREGRET_HOME));
    expect(send(other, 'ls', { node: FALSE }).status).toBe(1);

    process.kill(here.unregret(['status', '--json']).json().resident.pid, 'SIGKILL');
    here.sh('echo a >a');
    expect(send(here, 'rm a')).toEqual(SILENCE);
    here.sh('rm a');
    await here.guard.undo();
    expect(here.sh('cat a')).toBe('a\n');
  });
});
