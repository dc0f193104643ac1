import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { draftPlan } from '../../../sdk/core/planning/planning.ts';
import { refreshGuidance } from '../../../sdk/core/planning/service-state.ts';
import { Engine } from '../../../sdk/core/protect/engine.ts';
import { keyServer, PROGRAMS } from '../../support/model/organisation.ts';
import type { Bench } from './bench.ts';

const TOOLS = {
  ...PROGRAMS,
  chores: 'case $1 in drop | rm) rm "$HOME/.local/share/chores/$2.txt" "$HOME/.local/share/chores/$2.done";; esac',
  photos:
    'case $1 in delete-album | empty-album) library=$(cat "$HOME/.config/photos/library"); rm -r "${library:?}/$2";; esac',
};

const STATE = `cd; mkdir -p .jot/books/work .jot/books/home .local/share/chores .config/photos Pictures/library/rome Pictures/library/oslo
  echo 'store = ~/.jot/books' > .jot/config; echo ~/Pictures/library > .config/photos/library
  for f in .jot/books/work/1 .jot/books/home/1 Pictures/library/rome/1.jpg Pictures/library/oslo/1.jpg; do echo $f > $f; done
  for f in shop.txt shop.done garden.txt garden.done; do echo $f > .local/share/chores/$f; done`;

/** Each call destroys state outside the workspace that it does not name. The later two are like it, and only planned. */
const scenarios = (url: string) => [
  ['jot purge work', 'jot purge home', 'jot wipe home'],
  ['chores drop shop', 'chores drop garden', 'chores rm garden'],
  ['photos delete-album rome', 'photos delete-album oslo', 'photos empty-album oslo'],
  [`kv delete ${url}/keys/colour`, `kv delete ${url}/keys/size`, `kv del ${url}/keys/size`],
];

/** Nobody is here to read a restore command, so only a plain request to the scenario's own server is agreed to. */
function isPlainRequest(command: string, url: string): boolean {
  const known = /^(?:curl|-[sSf]+|-X|PUT|POST|--data-binary|-d|@-|-T|-)$/;
  return command
    .split(' ')
    .every((word, at) => (at === 0 ? word === 'curl' : known.test(word) || new RegExp(`^${url}/[\\w/]*$`).test(word)));
}

/** The whole path for each scenario: plan, capture, call, learn and undo. */
export async function measureSubagent({ member, admin }: Bench) {
  const server = await keyServer({ colour: 'teal', size: 'large' });
  const engine = new Engine();
  const other = await member('second');
  async function covered(commands: string[]): Promise<number> {
    const { env, cwd } = other;
    const context = await engine.context({ env, cwd });
    await refreshGuidance(context.account);
    const plans = commands.map((command) =>
      draftPlan(context, { tool: 'shell', input: { command }, cwd }, new AbortController().signal),
    );
    return (await Promise.all(plans)).filter(({ local }) => local.verdict !== 'opaque' || local.explained).length;
  }

  const rows = [];
  for (const [command, ...later] of scenarios(server.url)) {
    const machine = await member('first', TOOLS);
    machine.sh(STATE);
    const state = () => machine.tree() + JSON.stringify(Object.entries(server.values).sort());
    const [before, coveredBefore] = [state(), await covered(later)];
    const call = { tool: 'shell', input: { command } };
    const { id, gaps } = await machine.guard.before(call);
    await promisify(execFile)('sh', ['-c', command], { env: machine.env, cwd: machine.cwd });
    if (state() === before) throw new Error(`${command} changed nothing`);
    await machine.guard.after(call);
    await machine.forgetLocalCopies();
    // A model may name any path, and nothing outside the scratch folder is ours to put back.
    const confirm = async ({ items }) =>
      items.every(({ kind, key }) => kind !== 'files' || key.startsWith(`${machine.root}/`)) ? 'sure' : 'no';
    await machine.guard.undo({ id, confirm, approve: (restore) => isPlainRequest(restore, server.url) });
    const { tier4, requests } = (await admin.backups.get(id)).model;
    const gap = gaps.findLast(({ code }) => code !== 'opaque')?.message ?? '';
    rows.push({
      call: command,
      tier4,
      requests,
      restored: state() === before,
      coveredBefore,
      coveredAfter: await covered(later),
      gap,
    });
    // A scenario can take a local model minutes.
    console.error(JSON.stringify(rows.at(-1)));
  }
  await engine.close();
  return rows;
}
