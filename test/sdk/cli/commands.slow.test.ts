import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseTime } from '../../../sdk/cli/time.ts';
import { runHere } from '../../support/served.ts';
import { world } from '../../support/world.ts';

describe('the command', () => {
  it('passes its demo', () => {
    expect(world(null).unregret(['demo', '--json']).json()).toMatchObject({ ok: true });
  });

  it('finds a lost file, and brings back any of its versions', async () => {
    const here = world();
    here.sh('mkdir docs; echo one >docs/plan.md; echo other >docs/plan.md.bak');
    await here.call('echo two >docs/plan.md');
    await here.call('echo three >docs/plan.md');
    await here.call('echo unrelated >else');
    await here.call('rm -r docs');
    await here.forgetLocalCopies();

    const log = here.unregret(['log', 'docs/plan.md', '--json']).json();
    expect(log.map(({ event }: { event: string }) => event)).toEqual(['removed', 'modified', 'modified']);
    expect(here.unregret(['restore', 'docs/plan.md']).status).toBe(0);
    here.unregret(['restore', 'docs/plan.md', '--at', log[2].capturedAt, '--to', 'old']);
    expect(here.sh('ls docs; cat docs/plan.md old/plan.md')).toBe('plan.md\nthree\none\n');

    here.sh('echo mine >docs/plan.md');
    expect(here.unregret(['restore', 'docs']).status).toBe(3);
    expect(here.sh('cat docs/*')).toBe('mine\nother\n');
    expect(here.unregret(['restore', 'never'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('No backup holds'),
    });
  });

  it('shows, diffs, exports and undoes a backup, and never prints its secret or raw control characters', async () => {
    const here = world();
    here.sh(String.raw`echo old >$'odd\e[2J'`);
    const { id = '' } = await here.call(String.raw`API_TOKEN=s3cr3t-Value-123 sed -i s/old/new/ $'odd\e[2J'`);
    const printed = [['list'], ['show', id.slice(-6).toUpperCase()], ['diff', id], ['export', id, 'out']].map(
      (args) => here.unregret(args).stdout,
    );
    expect(printed[0]).toContain(id);
    expect(printed[1]).toMatch(/modified .*odd\\x1b\[2J/);
    expect(printed[2]).toContain('-new\n+old');
    expect(here.sh(`cat out/files${here.cwd}/odd*`)).toBe('old\n');
    const everything = printed.join() + fs.readFileSync(`${here.cwd}/out/backup.json`, 'utf8');
    expect(['s3cr3t', '\u001b'].filter((text) => everything.includes(text))).toEqual([]);

    expect(here.unregret(['undo'])).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
    here.sh('for file in odd*; do echo later >"$file"; done');
    expect(here.unregret(['undo', '--yes'])).toMatchObject({ status: 3, stdout: expect.stringContaining('conflict') });
  });

  it('keeps a secret out of a gap that quotes the call', async () => {
    const here = world();
    const command = 'rm "$(lookup --token Sup3rS3cret99)"';
    const protection = await here.call(command);
    const undone = await here.guard.undo({ id: protection.id, dryRun: true });
    for (const text of [JSON.stringify(protection), JSON.stringify(undone), here.unregret(['plan', command]).stdout]) {
      expect(text).toContain('lookup --token ***');
      expect(text).not.toContain('Sup3rS3cret99');
    }
  });

  it('finds a file whose folder has become a file, and names what is wrong with an argument', async () => {
    const here = world();
    here.sh('mkdir d; echo x >d/x');
    await here.call('rm -r d; touch d');
    await here.guard.flush();
    expect(here.unregret(['restore', 'd/x', '--to', 'd']).stderr).toContain('A file is in the way');
    here.unregret(['restore', 'd/x', '--to', 'out']);
    expect(here.sh('cat out/x')).toBe('x\n');
    expect(here.unregret(['undo', '--yes', '--only', ''])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--only is empty'),
    });
    expect(here.unregret(['config', 'constructor']).stderr).toContain('There is no setting');
  });

  it('marks the undone calls of one session', async () => {
    const here = world();
    await here.call('echo a >a');
    const { undo } = await here.guard.undo();
    expect(here.unregret(['list', '--session', 'session', '--json']).json()).toMatchObject([{ undoneBy: undo }]);
  });

  it('names the backups that a missing pack has damaged', async () => {
    const here = world();
    here.sh('head -c 99999 /dev/urandom >a; echo b >b');
    const { id } = await here.call('rm a');
    await here.guard.flush();
    await here.call('rm b');
    // A command blocks this process, so an upload that had begun here would keep its lock for ever.
    await here.guard.flush();
    expect(here.unregret(['verify']).status).toBe(0);
    here.sh('find "$UNREGRET_HOME/service/blobs" -type f -size +90k -delete');
    const { status, json } = here.unregret(['verify', '--json']);
    expect([status, json()]).toMatchObject([1, { checked: 2, damaged: [{ id }] }]);
  });

  it('shows what the standing set covers and leaves out, with sizes', () => {
    const here = world();
    here.sh('mkdir __pycache__ ~/data; touch x.py; echo 12345 >__pycache__/x.cpython-312.pyc; echo 12 >~/data/rows');
    here.unregret(['protect', '~/data']);
    expect(here.unregret(['status', '--json']).json()).toMatchObject({
      covered: [{ path: here.cwd }, { path: `${here.home}/data`, bytes: 3 }],
      leftOut: [{ path: `${here.cwd}/__pycache__`, code: 'rebuildable', bytes: 6 }],
    });
  });

  it("changes one setting, keeps the file's comments, and writes nothing invalid", () => {
    const here = world();
    const file = `${here.env.UNREGRET_HOME}/config.json`;
    fs.writeFileSync(file, '\ufeff{\r\n  // mine\r\n  "Snapshot": { "Seconds": 3 },\r\n}\r\n');
    expect(here.unregret(['config', 'set', 'snapshot.seconds', '4']).stdout).toBe('4\n');
    expect(here.unregret(['config', 'set', 'rewrite', 'maybe'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('rewrite'),
    });
    expect(fs.readFileSync(file, 'utf8')).toBe('{\r\n  // mine\r\n  "Snapshot": { "Seconds": 4 },\r\n}\r\n');
  });

  it('prints exactly what would leave for planning', () => {
    const here = world();
    const outbound = () =>
      here.unregret(['plan', '--outbound', '--json', '--', 'tool --password hunter2-Secret >~/out']).json();
    const request = outbound();
    expect(request.call.input.command).toMatch(/^tool --password UNREGRET_SECRET\w+ >~\/out$/);
    expect(request.facts).toContainEqual({ kind: 'env', name: 'HOME', value: here.home });
    here.sh(`echo '{"planning": "local"}' >.unregret.json`);
    expect(outbound()).toBeNull();
  });

  it("passes on a command's status and options, classifies without set-up, and exits with 2 on wrong usage", () => {
    const here = world(null);
    expect(here.unregret(['run', 'sh', '-c', 'echo --json; exit 7'])).toMatchObject({ status: 7, stdout: '--json\n' });
    const verdicts = ['read-only', 'known', 'opaque'].map((verdict) => `${JSON.stringify({ verdict })}\n`).join('');
    expect(here.unregret(['classify'], { input: '\ufeffls\r\nrm a\r\n./tool' }).stdout).toBe(verdicts);
    expect([['nothing'], ['list', '--wrong'], ['show']].map((args) => here.unregret(args).status)).toEqual([2, 2, 2]);
  });
});

describe('a time', () => {
  it.each([
    ['90 minutes ago', -5_400_000],
    ['2D', -172_800_000],
    ['1970-01-01T02:00+01:00', 3_600_000],
  ])('may be "%s"', (text, time) => {
    expect(parseTime('at', text, 0).getTime()).toBe(time);
  });

  it.each(['01/02/2024', '2024-02-30', 'soon', '', '99999999999999999d'])('may not be "%s"', (text) => {
    expect(() => parseTime('at', text)).toThrow('--at takes a time');
  });
});

it("plan does not show a password that it found in a script's text", async () => {
  const here = world();
  here.sh(`echo 'connect("postgres://app:hunter2hunter2@localhost/shop")' >job.py`);
  const { stdout } = await runHere(here, ['plan', '--json', '--', 'python job.py']);
  expect(stdout).toContain('"kind":"sql"');
  expect(stdout).not.toContain('hunter2');
});
