// npm run eval:model [-- -t checker|subagent|modes]
// Measures the model that UNREGRET_MODEL_* names, or with none set, what unregret does without one.
// See docs/internals/model-evaluation.md.
import { expect, test } from 'vitest';
import { readModelHosting } from '../../../functions/subagent/settings.ts';
import { addSpend, NO_SPEND } from '../../../shared/protocol/planning/model.ts';
import { all } from '../../support/service.ts';
import { bench } from './bench.ts';
import { measureChecker } from './checker.ts';
import { measureModes } from './modes.ts';
import { measureSubagent } from './subagent.ts';

const { endpoint } = readModelHosting(process.env);

test.each(Object.entries({ checker: measureChecker, subagent: measureSubagent, modes: measureModes }))(
  '%s',
  async (name, measure) => {
    const here = await bench(endpoint);
    const rows = await measure(here);
    const { requests, tokens, microdollars } = (await all(here.admin.model.spend())).reduce(addSpend, NO_SPEND);
    console.log(
      `\n${name}, with ${endpoint?.name ?? 'no model'}: ${requests} requests, ${tokens} tokens, $${microdollars / 1e6}`,
    );
    console.table(rows);
    expect(tokens > 0, 'The endpoint answered no request, so these figures are not its own').toBe(
      endpoint !== undefined,
    );
  },
);
