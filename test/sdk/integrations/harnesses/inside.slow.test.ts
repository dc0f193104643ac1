import { describe, expect, it } from 'vitest';
import { world as newWorld, type World } from '../../../support/world.ts';
import { writeFiles } from './rig/agents.ts';
import { canDrive } from './rig/drive.ts';
import { itAnswersItsCommand } from './rig/inside.ts';

/** Claude Code's side of a session, through the built hook. */
function session(world: World, session_id = 'one') {
  const send = (name: string, fields: object) =>
    world.unregret(['hook', name], { input: JSON.stringify({ session_id, cwd: world.cwd, ...fields }) }).stdout;
  const prompt = (text: string, more = {}) =>
    JSON.parse(send('claude-code', { hook_event_name: 'UserPromptSubmit', prompt: text, ...more }) || '{}');
  return {
    prompt,
    type: (text: string): string => prompt(text).reason,
    told: (text: string): string | undefined => prompt(text).hookSpecificOutput?.additionalContext,
    status: () => send('status-line', {}),
    call(command: string, { reported = true } = {}) {
      world.hook('PreToolUse', command, { session_id });
      world.sh(command);
      if (reported) world.hook('PostToolUse', command, { session_id });
    },
  };
}

const answerTo = (preview: string) => /type: (.*)$/.exec(preview)[1];

function project() {
  const world = newWorld();
  world.sh('git init -q; echo old >a.txt; echo keep >b.txt');
  return { world, agent: session(world) };
}

describe('/unregret', () => {
  it('previews, rewinds its own session on the code, redoes, and has the agent told once each time', () => {
    const { world, agent } = project();
    const other = session(world, 'two');
    expect(agent.status()).toBe('unregret: no changes yet\n');
    agent.prompt('Tidy up.');
    agent.call('rm b.txt; echo new >c.txt');
    other.prompt('Meanwhile.');
    other.call('echo theirs >d.txt');
    expect(agent.status()).toBe('unregret: this turn changed 2 files\n');

    const preview = agent.type('/unregret');
    expect(preview).toMatch(/Rewind .* Tidy up\.\n.*restore +b\.txt\n.*remove +c\.txt\n\nNothing is changed yet/);
    expect(world.sh('ls')).toBe('a.txt\nc.txt\nd.txt\n');
    expect(agent.type(answerTo(preview))).toBe('Took back 2 files.\nTo take this back: /unregret redo');
    expect(world.sh('ls')).toBe('a.txt\nb.txt\nd.txt\n');
    expect(agent.status()).toBe('unregret: this turn is taken back\n');
    for (const each of [agent, other]) {
      expect(each.told('Go on.')).toContain(
        `There again: "${world.cwd}/b.txt" (1 file)\n- Gone now: "${world.cwd}/c.txt"`,
      );
      expect(each.told('And on.')).toBeUndefined();
    }
    expect(session(world, 'new').told('Hello.')).toBeUndefined();

    agent.type(answerTo(agent.type('/unregret redo')));
    expect(world.sh('ls')).toBe('a.txt\nc.txt\nd.txt\n');
    expect(agent.told('Go on.')).toContain(`Gone now: "${world.cwd}/b.txt"`);
  });

  it('goes to a number from its list or to a checkpoint, also past a call that was interrupted', () => {
    const { world, agent } = project();
    agent.prompt('First.');
    agent.call('echo first >a.txt');
    const toCheckpoint = answerTo(agent.type('/unregret checkpoint all green'));
    agent.prompt('Second.');
    agent.call('rm b.txt', { reported: false });
    agent.type(answerTo(agent.type(toCheckpoint)));
    expect(world.sh('cat a.txt b.txt')).toBe('first\nkeep\n');
    expect(agent.type('/unregret list')).toMatch(/checkpoint all green\n +2 .* First\. +1 file\n/);
    agent.type(answerTo(agent.type('/unregret 2')));
    expect(world.sh('cat a.txt')).toBe('old\n');
    expect(agent.type('/unregret whenever')).toMatch(/"whenever" is no turn.*\n`\/unregret help`/);
  });

  it('changes nothing without the code of a preview that still holds, typed by the person at the next prompt', () => {
    const { world, agent } = project();
    agent.prompt('Tidy up.');
    agent.call('rm b.txt; echo new >a.txt');
    expect(agent.type('/unregret yes')).toContain('there is no preview');
    const spent = answerTo(agent.type('/unregret'));
    expect(agent.type('/unregret yes 1')).toContain("not the preview's code");
    agent.prompt('Something else.');
    expect(agent.type(spent)).toContain('there is no preview');
    for (const sender of [{ source: 'schedule_wakeup' }, { agent_id: 'helper' }])
      expect(agent.prompt(answerTo(agent.type('/unregret')), sender)).toEqual({});

    const stale = answerTo(agent.type('/unregret'));
    world.sh('echo mine >a.txt');
    const again = agent.type(stale);
    expect(again).toMatch(/^Something has changed since the preview.*conflict +a\.txt/s);
    expect(world.sh('cat *.txt')).toBe('mine\n');
    agent.type(answerTo(again));
    expect(world.sh('cat *.txt')).toBe('mine\nkeep\n');
  });

  it("leaves a person's own command of that name, and a prompt that only mentions it, to the model", () => {
    const { world, agent } = project();
    for (const text of ['What is /unregret?', '/unregretful']) expect(agent.prompt(text)).toEqual({});
    writeFiles(world.cwd, { '.claude/skills/unregret/SKILL.md': 'Mine.' });
    expect(agent.prompt('/unregret')).toEqual({});
  });
});

it('tells the agent of an undo from a terminal, and shows a loss in the status line', () => {
  const { world, agent } = project();
  world.configure({ neverCapture: { paths: ['*.pem'] } }).sh('touch key.pem; mkdir many; touch many/{100..399}');
  agent.prompt('Clean.');
  agent.call('rm -r many');
  expect(world.unregret(['undo', '--yes']).status).toBe(0);
  const told = agent.told('Go on.');
  expect(told).toMatch(/There again: "[^"]*\/many" \(300 files\)\n/);
  expect(agent.status()).toBe('unregret: no changes this turn\n');
  agent.call('rm key.pem a.txt');
  expect(agent.status()).toBe('unregret: this turn changed 1 file · NOT SAVED: key.pem is gone\n');
  world.unregret(['pause']);
  expect(agent.status()).toContain('PAUSED');
});

for (const name of ['claude-code', 'codex'])
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => itAnswersItsCommand(name));
