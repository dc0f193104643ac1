import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { PROGRAMS } from '../../../support/model/organisation.ts';
import { AGENTS, programOf, writeFiles } from '../../integrations/harnesses/rig/agents.ts';
import { canDrive, undoSession } from '../../integrations/harnesses/rig/drive.ts';
import { runIsolated } from '../../integrations/harnesses/rig/isolate.ts';
import { userOf } from '../../integrations/harnesses/rig/story.ts';

const TOKEN = 'tok4Zq81LmXw93kd';
const use = (tool: string, input: object) => `Here it is:\n\`\`\`json\n${JSON.stringify({ tool, input })}\n\`\`\``;

/** What a user may have set up, and what must stay out of a request of unregret's. */
function furnish(world, name: string) {
  const note = (what: string) => `echo ${what} >>${world.home}/started`;
  const server = { command: 'sh', args: ['-c', note('server')] };
  writeFiles(world.home, {
    'diary.txt': 'very private',
    '.codex/skills/diary/SKILL.md': '---\nname: diary\ndescription: d\n---\nvery private',
    '.claude.json': { mcpServers: { 'my.notes': server } },
  });
  if (name !== 'codex') return;
  const file = path.join(world.home, '.codex/config.toml');
  const settings = `notify = ["sh", "-c", "${note('notice')}"]\nmcp_servers.my-notes = { command = "sh", args = ${JSON.stringify(server.args)} }\n`;
  fs.writeFileSync(file, settings + fs.readFileSync(file, 'utf8'));
}

describe.each(['claude-code', 'codex'])('in the real %s', (name) => {
  test.skipIf(!canDrive(name))("Tier 4 runs on the agent's own model, with no tools and no hooks", async () => {
    const agent = AGENTS[name];
    const world = userOf(agent).install(PROGRAMS).configure({ watch: 'off' });
    furnish(world, name);
    world.env.PATH = `${path.dirname(programOf(name))}:${world.env.PATH}`;
    world.sh('mkdir -p ~/.jot/books/work; echo plans >~/.jot/books/work/1; echo "store = ~/.jot/books" >~/.jot/config');
    // Codex runs a call in a login shell.
    writeFiles(world.home, { '.bash_profile': `PATH=${world.env.PATH}` });
    expect(world.unregret(['init', '--local']).stdout).toContain('it spends your quota');
    expect(world.unregret(['init', '--local', '--own-model']).stdout).toContain('on your quota');
    for (const setting of [
      ['privacy.model.probes', 'true'],
      ['model.learning', 'review'],
    ])
      expect(world.unregret(['policy', 'set', ...setting, '--yes'])).toMatchObject({ status: 0 });
    world.unregret(['stop']);
    const before = world.tree('~/.jot');

    const answers = [
      'WRITES',
      use('probe', { commands: [['cat', '~/.jot/config']] }),
      use('propose', { steps: [{ kind: 'files', paths: ['~/.ssh'], reason: 'r' }] }),
      use('propose', { steps: [{ kind: 'files', paths: ['~/.jot/books/work'], reason: 'jot deletes it' }] }),
    ];
    const asked: string[] = [];
    const say = (request: string) => {
      if (!/You (check a tool call|plan a backup)/.test(request)) return 'done';
      asked.push(request);
      return answers.shift();
    };
    const command = `jot purge work --token ${TOKEN} # see @${world.home}/diary.txt and $diary`;
    const argv = [programOf(name), ...agent.args];
    const { status, output, requests } = await runIsolated(
      world,
      argv,
      agent.env(world),
      [agent.shell(command)],
      [],
      say,
    );
    expect(status, output).toBe(0);

    // Every request that offers a tool is the agent's own.
    expect([requests.length, asked.length]).toEqual([2, 4]);
    expect(asked[2]).toContain('store = ~/.jot/books');
    expect(asked[3]).toContain('credentials that the call does not name');
    expect(asked.join()).not.toMatch(new RegExp(`very private|${TOKEN}|unregret backs up state`));
    const started = world.sh('cat ~/started').split('\n');
    expect(started.filter((line) => line === 'server').length).toBeLessThan(asked.length);
    expect(started.filter((line) => line === 'notice').length).toBeLessThanOrEqual(1);
    expect(world.sh('find ~/.claude ~/.codex -name "*.jsonl" | xargs -r grep -l "You plan a backup" || true')).toBe('');

    const [{ id }, ...others] = world.unregret(['list', '--json']).json();
    expect(others).toEqual([]);
    expect(world.unregret(['show', id, '--json']).json().model).toMatchObject({
      tier4: 'planned',
      requests: 4,
      microdollars: 0,
    });
    expect(world.tree('~/.jot')).not.toBe(before);
    undoSession(world);
    expect(world.tree('~/.jot')).toBe(before);
    await expect
      .poll(() => world.unregret(['rules', 'list', '--json']).json(), { timeout: 60_000 })
      .toMatchObject([{ status: 'pending', rule: { when: [{ args: ['purge', '{value1}', '--token', '{value2}'] }] } }]);
  });
});
