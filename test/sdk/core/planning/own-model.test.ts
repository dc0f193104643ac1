import { expect, test } from 'vitest';
import { organisation } from '../../../support/model/organisation.ts';

/** The real harnesses are in `own-model.slow.test.ts`. This stand-in counts its starts, and fails as a test needs. */
async function withHarness(
  script: string,
  { policy = {}, settings = { ownModel: true }, serviceHasModel = false } = {},
) {
  const { member, admin, model } = await organisation({ policy });
  if (!serviceHasModel) await admin.model.remove();
  const machine = (await member()).configure(settings).install({ claude: `echo >>~/asked; cat >/dev/null; ${script}` });
  machine.sh('touch ~/asked');
  async function before(env = {}) {
    const call = { tool: 'shell', input: { command: 'jot purge work' }, harness: 'claude-code' };
    const { action, gaps } = await machine.newGuard({ env: { ...machine.env, ...env } }).before(call);
    const failure = gaps.find(({ code }) => code === 'model-failed')?.message;
    return { action, failure, asked: machine.sh('cat ~/asked').length };
  }
  return { before, model };
}

const saying = (result: string, input_tokens = 1) =>
  `echo '${JSON.stringify({ is_error: false, result, usage: { input_tokens } })}'`;

test.each([
  ['is signed out', 'exit 1', {}, 'gave no answer', 2],
  ['never answers', 'sleep 600', { seconds: 0.5 }, '', expect.any(Number)],
  ['answers in prose', saying('I would rather not.'), {}, 'answered with no plan', 2],
  ['uses up the tokens', saying('WRITES', 50_000), {}, 'over model.budget.tokens', 1],
  ['never proposes', saying('{"tool":"run","input":{}}'), { rounds: 2 }, 'used up model.budget.rounds', 3],
])('a harness that %s leaves a gap that stops nothing', async (_, script, budget, failure, asked) => {
  const { before } = await withHarness(script, { policy: { model: { budget } } });
  expect(await before()).toEqual({ action: 'pass', failure: expect.stringContaining(failure), asked });
});

test.each([
  ['the person has not agreed', { settings: {} }, {}],
  ['policy keeps calls from models', { policy: { privacy: { model: { calls: false } } } }, {}],
  ['the service has a model', { serviceHasModel: true }, {}],
  ['unregret itself started this one', {}, { UNREGRET_HEADLESS: '1' }],
])('no harness is started if %s', async (_, options, env) => {
  const { before, model } = await withHarness(saying('READS'), options);
  model.replies.push('READS');
  expect(await before(env)).toEqual({ action: 'pass', failure: undefined, asked: 0 });
});
