// With UNREGRET_TEST_RECORD=1, records again the events that `npm test` replays. Do that after raising a version.
import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { HARNESSES } from '../../../sdk/integrations/harnesses/registry.ts';
import { AGENTS, programOf } from '../../sdk/integrations/harnesses/rig/agents.ts';
import { runIsolated } from '../../sdk/integrations/harnesses/rig/isolate.ts';
import { damage, userOf } from '../../sdk/integrations/harnesses/rig/story.ts';
import { LAST_COMMAND, RECORDINGS } from '../../sdk/integrations/harnesses/speaker.ts';

const STAND_INS = {
  session_id: 'the-session',
  sessionId: 'the-session',
  transcript_path: '/scratch/transcript',
  py_interpreter_path: '/usr/bin/python',
  hostname: 'host',
  username: 'dev',
};

const TAKES = [
  ...Object.keys(AGENTS).map((name) => ({ file: name, name, hooksOf: name, scope: 'user', env: {} })),
  // Copilot runs a project's hooks only in a trusted folder.
  {
    file: 'copilot-through-claude-code',
    name: 'copilot',
    hooksOf: 'claude-code',
    scope: 'project',
    env: { COPILOT_ALLOW_ALL: 'true' },
  },
];

it.runIf(process.env.UNREGRET_TEST_RECORD).each(TAKES)('records $file', async ({ file, name, hooksOf, scope, env }) => {
  const agent = AGENTS[name];
  const world = userOf(agent);
  const [tap, log] = [path.join(world.root, 'tap.sh'), path.join(world.root, 'events')];
  fs.writeFileSync(tap, `printf '%s\\n' "$(cat)" >>${log}`);
  await (await HARNESSES[hooksOf]()).install({
    scope,
    env: world.env,
    cwd: world.cwd,
    command: ['/bin/sh', tap],
    systemRoot: world.root,
  });

  await runIsolated(world, [programOf(name), ...agent.args], { ...agent.env(world), ...env }, damage(agent, world));

  const lines = fs.readFileSync(log, 'utf8').replaceAll(world.root, '/scratch').trim().split('\n');
  const scrubbed = lines.map((line) => JSON.stringify(JSON.parse(line), (key, value) => STAND_INS[key] ?? value));
  expect(scrubbed.slice(-2)).toEqual([expect.stringContaining(LAST_COMMAND), expect.stringContaining(LAST_COMMAND)]);
  fs.writeFileSync(path.join(RECORDINGS, `${file}.jsonl`), `${scrubbed.join('\n')}\n`);
});
