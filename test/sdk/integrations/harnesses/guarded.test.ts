// The suite that every adapter passes, with the real guard behind it.
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { History } from '../../../../sdk/core/undo/history.ts';
import { type UndoOptions, undo } from '../../../../sdk/core/undo/undo.ts';
import { Hooks } from '../../../../sdk/integrations/harnesses/hooks.ts';
import { HARNESSES } from '../../../../sdk/integrations/harnesses/registry.ts';
import { filesOf, userOf } from './rig/story.ts';
import { Speaker } from './speaker.ts';

const SILENCE = { stdout: '', stderr: '', status: 0 };

/** The lines of Codex's transcript that tell its version, and the arguments of a call. */
function rolloutOf(cli_version: string, calls: Record<string, object> = {}): string {
  const items = Object.entries(calls).map(([call_id, given]) => ({
    type: 'response_item',
    payload: { type: 'function_call', name: 'exec_command', call_id, arguments: JSON.stringify(given) },
  }));
  return [{ type: 'session_meta', payload: { cli_version } }, ...items]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}

function sessionOf(name: string) {
  const world = userOf();
  const { env, cwd } = world;
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const hooks = new Hooks(engine, [process.execPath, 'unregret']);
  const speaker = new Speaker(name, world.root);
  fs.writeFileSync(`${world.root}/transcript`, rolloutOf('0.177.3'));
  const tell = (event: object, harness = name) =>
    hooks.handle({ type: 'hook', harness, event: JSON.stringify(event), env, cwd });
  const send = async (...events: object[]) => {
    for (const event of events)
      expect(await tell(event)).toEqual({ ...SILENCE, stdout: name === 'cursor' ? '{}\n' : '' });
  };
  return {
    world,
    speaker,
    tell,
    send,
    original: filesOf(world),
    async run(command: string, { before, after } = speaker.shell(command)) {
      await send(before);
      world.sh(command);
      await send(after);
    },
    undo: async (options: UndoOptions = {}) => undo(await engine.context({ env, cwd }), { yes: true, ...options }),
    async newest() {
      for await (const record of new History((await engine.context({ env, cwd })).account).records()) return record;
    },
    /** For each backup that `list` shows, oldest first: how many items the call changed, if that is known. */
    async changes() {
      const counts = [];
      const history = new History((await engine.context({ env, cwd })).account);
      for await (const { after } of history.records({ changed: true })) counts.unshift(after?.changed);
      return counts;
    },
  };
}

/** How each harness says that a command goes on: in its arguments, or only in its result. OpenCode and Codex wait. */
const IN_BACKGROUND = {
  'claude-code': { result: { backgroundTaskId: 'b1' } },
  hermes: { input: { background: true } },
  openhands: { result: { metadata: { exit_code: -1 } } },
  deepseek: { input: { run_in_background: true, description: 'Run it' } },
  openclaw: { result: { status: 'running' } },
  'gemini-cli': { input: { is_background: true } },
  copilot: { result: { textResultForLlm: '<command with shellId: 0 is still running after 30 seconds.>' } },
  cursor: { input: { is_background: true } },
  vscode: { input: { isBackground: true } },
};

describe.each(Object.keys(HARNESSES))('%s', async (name) => {
  const harness = await HARNESSES[name]();

  it('has its recorded session undone', async () => {
    const { world, speaker, send, undo, original } = sessionOf(name);
    const effects = {
      'notes.txt': 'echo two >notes.txt',
      'rm -r photos': 'rm -r ~/data/photos',
      'rm draft.txt': 'rm draft.txt',
    };
    for (const event of speaker.events) {
      const { type, call } = harness.parse(event, world.env);
      const [, effect] = Object.entries(effects).find(([sign]) => JSON.stringify(call?.input)?.includes(sign)) ?? [];
      if (type === 'after' && effect) world.sh(effect);
      await send(event);
    }
    expect(world.sh('cat *.txt; ls ~/data')).toBe('keep\ntwo\n');
    await undo({ session: speaker.session });
    expect(filesOf(world)).toBe(original);
  });

  it('pairs parallel calls, with or without ids, and backs up a doubled event once', async () => {
    const { world, speaker, send, run, undo, changes, original } = sessionOf(name);
    const [first, second] = [speaker.shell('mv draft.txt a.txt'), speaker.shell('rm -r ~/data/photos', null)];
    await Promise.all([send(first.before), send(second.before)]);
    world.sh('mv draft.txt a.txt; rm -r ~/data/photos');
    await send(second.after, first.after);

    const doubled = speaker.shell('rm notes.txt');
    await send(doubled.before);
    await run('rm notes.txt', doubled);
    await send(doubled.after);

    expect((await changes()).sort()).toEqual([1, 2, 3]);
    await undo({ session: speaker.session });
    expect(filesOf(world)).toBe(original);
  });

  it('stops a call that cannot be backed up, and copes with a denied call and a missing event', async () => {
    const { world, speaker, tell, send, undo, original } = sessionOf(name);
    await send(speaker.shell('rm never-announced').after, speaker.shell('rm draft.txt').before);
    world.sh('rm draft.txt');
    await send(speaker.shell('rm keep.txt').before, speaker.prompt);
    await undo();
    expect(filesOf(world)).toBe(original);

    const { stdout, status } = await tell(speaker.shell(`rm -r ${world.env.UNREGRET_HOME}`).before);
    expect([stdout, status]).toEqual([expect.stringContaining('could not back up'), 0]);
    expect(stdout).toMatch(harness.canAsk ? /"(ask|requireApproval)"/ : /"(deny|block)"/);
  });

  it('brings back what a command destroys after the harness has stopped waiting', async () => {
    const { world, speaker, send, undo, original } = sessionOf(name);
    const { input, result } = IN_BACKGROUND[name] ?? {};
    const command = input || result ? 'rm draft.txt' : 'rm draft.txt &';
    const { before, after } = speaker.shell(command);
    const more = input && { tool_input: { command, ...input } };
    await send(
      { ...before, ...more },
      { ...after, ...more, ...(result && { tool_response: result, toolResult: result }) },
    );
    world.sh('rm draft.txt');
    await undo();
    expect(filesOf(world)).toBe(original);
  });
});

it.each([
  ['hermes', {}, undefined],
  ['deepseek', { succeeded: false }, undefined],
  ['openclaw', { succeeded: false }, undefined],
  ['deepseek', { succeeded: true }, true],
  ['claude-code', {}, true],
  ['copilot', {}, true],
])('takes a stopped call for run only if the report proves it: %s, %o', async (name, outcome, ranAnyway) => {
  const { world, speaker, tell, newest } = sessionOf(name);
  const { before, after } = speaker.shell(`rm -r ${world.env.UNREGRET_HOME} keep.txt`);
  await tell(before);
  await tell({ ...after, ...outcome });
  const record = await newest();
  expect([record.stopped, record.after.ranAnyway]).toEqual([true, ranAnyway]);
});

it("backs up once a call for which Copilot runs its own hook and Claude Code's", async () => {
  const { world, speaker, send, tell, changes } = sessionOf('copilot');
  const own = speaker.shell('rm draft.txt');
  const borrowed = new Speaker('copilot-through-claude-code', world.root).shell('rm draft.txt');
  await send(own.before);
  expect(await tell(borrowed.before, 'claude-code')).toEqual(SILENCE);
  world.sh('rm draft.txt');
  expect(await tell(borrowed.after, 'claude-code')).toEqual(SILENCE);
  await send(own.after);
  expect(await changes()).toEqual([1]);
});

it("backs up once a call for which VS Code runs its own hook, Copilot's and Claude Code's", async () => {
  const { world, speaker, tell, changes, newest } = sessionOf('vscode');
  const { before, after } = speaker.shell('rm draft.txt');
  const hooks = ['claude-code', 'copilot', 'vscode'];
  for (const hook of hooks) expect(await tell(before, hook)).toEqual(SILENCE);
  world.sh('rm draft.txt');
  for (const hook of hooks) expect(await tell(after, hook)).toEqual(SILENCE);
  expect([await changes(), (await newest()).coverage]).toEqual([[1], 'full']);
});

it("undoes a call of Claude Code's PowerShell tool", async () => {
  const { world, speaker, send, undo, newest, original } = sessionOf('claude-code');
  const call = { tool_name: 'PowerShell', tool_input: { command: "gci ~/data | ? Name -eq 'photos' | ri -Recurse" } };
  const { before, after } = speaker.shell('');
  await send({ ...before, ...call });
  world.sh('rm -r ~/data/photos');
  await send({ ...after, ...call });
  expect((await newest()).coverage).toBe('full');
  await undo();
  expect(filesOf(world)).toBe(original);
});

it('reads the state after a command that waits for its own jobs', async () => {
  const { run, changes } = sessionOf('codex');
  await run('rm draft.txt & rm keep.txt & wait');
  expect(await changes()).toEqual([2]);
});

describe('a Codex that leaves workdir out of its events', () => {
  it('is followed by its transcript', async () => {
    const { world, speaker, send, undo, newest, original } = sessionOf('codex');
    const { before, after } = speaker.shell('rm -r photos', 'call_1');
    const calls = { call_1: { cmd: 'rm -r photos', workdir: '../../data' }, call_2: { cmd: 'ls', workdir: '/' } };
    fs.writeFileSync(`${world.root}/transcript`, `${rolloutOf('0.153.3', calls)}{"type":"call_1`);
    await send(before);
    world.sh('rm -r ~/data/photos');
    await send(after);
    expect((await newest()).coverage).toBe('full');
    await undo();
    expect(filesOf(world)).toBe(original);
  });

  it.each(['lacks the call', 'is not kept'])('has the project saved, never as full, if that %s', async (how) => {
    const { world, speaker, tell, undo, newest } = sessionOf('codex');
    fs.writeFileSync(`${world.root}/transcript`, rolloutOf('0.153.3'));
    world.sh('mkdir sub; echo kept >sub/a');
    const { before, after } = speaker.shell('rm a');
    expect((await tell(how === 'is not kept' ? { ...before, transcript_path: null } : before)).stdout).not.toContain(
      'deny',
    );
    world.sh('rm sub/a');
    await tell(after);
    expect((await newest()).coverage).toBe('partial');
    await undo();
    expect(world.sh('cat sub/a')).toBe('kept\n');
  });
});

describe("Cursor's shell", () => {
  it('is followed through any number of folders', async () => {
    const { world, speaker, send, run, undo, newest, original } = sessionOf('cursor');
    world.sh('mkdir -p ~/far/{1,2,3,4,5}; echo "A=1" >~/far/activate');
    for (const folder of ['data', 'far/1', 'far/2', 'far/3', 'far/4', 'far/5', 'data']) await run(`cd ~/${folder}`);
    await run('. ~/far/activate');
    const { before, after } = speaker.shell('rm -r photos');
    await send(before);
    world.sh('rm -r ~/data/photos ~/far');
    await send(after);
    expect((await newest()).coverage).toBe('full');
    await undo();
    expect(filesOf(world)).toBe(original);
  });

  it('is never full after a cd that cannot be followed, until one that can', async () => {
    const { speaker, tell, newest } = sessionOf('cursor');
    const coverageAfter = async (move: string) => {
      for (const command of [move, 'rm -f a'])
        for (const event of Object.values(speaker.shell(command))) await tell(event);
      return (await newest()).coverage;
    };
    expect([
      await coverageAfter('cd "$(./where)"'),
      await coverageAfter('cd ..'),
      await coverageAfter('cd ~/data'),
    ]).toEqual(['partial', 'partial', 'full']);
  });
});

describe('a persistent shell', () => {
  it.each([
    ['ran', '~/data/photos'],
    ['was refused', 'photos'],
  ])('is covered when a cd of the same reply %s', async (_, folder) => {
    const { world, speaker, send, undo } = sessionOf('openhands');
    world.sh('mkdir photos; echo mine >photos/b');
    const before = world.tree();
    const removal = speaker.shell('rm -r photos');
    await send(speaker.shell('cd ~/data').before, removal.before);
    world.sh(`rm -r ${folder}`);
    await send(removal.after);
    await undo();
    expect(world.tree()).toBe(before);
  });

  it('is followed by its commands alone where it never reports', async () => {
    const { world, speaker, send, undo, original } = sessionOf('deepseek');
    await send(speaker.using('bash', { command: 'cd "$HOME"/data' }));
    await send(speaker.using('bash', { command: 'rm -r photos' }));
    world.sh('rm -r ~/data/photos');
    await undo();
    expect(filesOf(world)).toBe(original);
  });

  it('is followed where only its report tells, and back to the start by a reset', async () => {
    const { world, speaker, send, undo, original } = sessionOf('openhands');
    const moveTo = (working_dir: string) => ({
      ...speaker.shell('popd').after,
      tool_response: { metadata: { working_dir } },
    });
    await send(moveTo(`${world.home}/data`), speaker.shell('rm -r photos').before);
    await send(speaker.using('terminal', { command: 'rm draft.txt', reset: true }));
    fs.rmSync(`${world.home}/data/photos`, { recursive: true });
    fs.rmSync(`${world.cwd}/draft.txt`);
    await undo({ session: speaker.session });
    expect(filesOf(world)).toBe(original);
  });
});
