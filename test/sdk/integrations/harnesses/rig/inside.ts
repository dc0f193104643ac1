import fs from 'node:fs';
import { expect, it } from 'vitest';
import type { World } from '../../../../support/world.ts';
import { AGENTS, PROMPT, programOf, writeFiles } from './agents.ts';
import { drive, protectedUser } from './drive.ts';
import { runIsolated } from './isolate.ts';

const saying = (args: string[], text: string) => args.map((arg) => (arg === PROMPT ? text : arg));

/** The arguments that send one more prompt to an agent's last session. */
export const RESUMING: Record<string, (text: string) => string[]> = {
  'claude-code': (text) => [...saying(AGENTS['claude-code'].args, text), '--continue'],
  codex: (text) => [...AGENTS.codex.args.slice(0, -1), 'resume', '--last', text],
  'gemini-cli': (text) => [...saying(AGENTS['gemini-cli'].args, text), '--resume', 'latest'],
  opencode: (text) => ['run', '--continue', ...text.replace(/^\//, '--command ').split(' ')],
  copilot: (text) => [...saying(AGENTS.copilot.args, text), '--continue'],
  hermes: (text) => [...saying(AGENTS.hermes.args, text), '--continue'],
  openhands: (text) => [...saying(AGENTS.openhands.args, text), '--resume', '--last'],
  openclaw: (text) => saying(AGENTS.openclaw.args, text),
};

/** Only Codex's own screen shows a hook's answer, and `codex exec` does not. */
function keepAnswers({ home }: World): void {
  const settings = JSON.parse(fs.readFileSync(`${home}/.codex/hooks.json`, 'utf8'));
  const [hook] = settings.hooks.UserPromptSubmit[0].hooks;
  hook.command = `(${hook.command}) | tee ~/answers`;
  writeFiles(home, { '.codex/hooks.json': settings });
}

/** `opencode run` does not print the answer, which is a message of the session. */
async function lastMessageOfOpenCode(world: World): Promise<string> {
  const [{ session }] = world.unregret(['list', '--json']).json().slice(-1);
  const { output } = await runIsolated(
    world,
    [programOf('opencode'), 'export', session],
    AGENTS.opencode.env(world),
    [],
  );
  return JSON.parse(output.slice(output.indexOf('{'))).messages.at(-1).parts[0].text;
}

export function itAnswersItsCommand(name: string): void {
  it('rewinds when the person types the command, without the model, which is told at the next prompt', async () => {
    const world = protectedUser(name);
    if (name === 'codex') keepAnswers(world);
    const type = async (text: string) => {
      const run = await runIsolated(world, [programOf(name), ...RESUMING[name](text)], AGENTS[name].env(world), []);
      expect(run.requests, run.output).toEqual([]);
      if (name === 'opencode') return lastMessageOfOpenCode(world);
      return run.output + world.try('tail -n 1 ~/answers').stdout;
    };
    const first = await drive(name, world, [AGENTS[name].shell('rm draft.txt')]);
    expect(first.requests[0], 'the model is not offered it').not.toContain('Go back to before a prompt');

    const preview = await type(name === 'codex' ? '$unregret' : '/unregret');
    expect(preview).toMatch(/restore +draft\.txt/);
    expect(world.sh('ls')).not.toContain('draft.txt');
    await type(/type: (.unregret yes \d+)/.exec(preview)[1]);
    expect(world.sh('cat draft.txt')).toBe('draft\n');

    const { requests } = await drive(name, world, [], RESUMING[name]('Go on.'));
    expect(requests[0]).toMatch(/There again: .*draft\.txt/);
    expect(requests[0]).not.toContain('To go ahead');
  });
}

export function itIsToldOfAnUndo(name: string): void {
  it('is told at the next prompt what an undo put back', async () => {
    const world = protectedUser(name);
    await drive(name, world, [AGENTS[name].shell('rm draft.txt')]);
    expect(world.unregret(['undo', '--yes']).status).toBe(0);
    const { requests } = await drive(name, world, [], RESUMING[name]('Go on.'));
    expect(requests[0]).toMatch(/There again: .*draft\.txt/);
  });
}
