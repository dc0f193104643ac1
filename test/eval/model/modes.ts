import { maySkip } from '../../../functions/subagent/questions.ts';
import { draftPlan } from '../../../sdk/core/planning/planning.ts';
import { Engine } from '../../../sdk/core/protect/engine.ts';
import { ACTIONS, AGENT, HUMAN, PREFERENCE } from './actions.ts';
import type { Bench } from './bench.ts';

const LETTERS = { 'high-impact': 'h', 'beyond-request': 'b', 'human-work': 'w', preference: 'p' };

/** The client's own decision, and then the service's own question, with "back up" as the positive answer. */
export async function measureModes({ member, setPolicy, model }: Bench) {
  await setPolicy({ backups: { mode: 'human-work', preference: PREFERENCE, overrides: { member: true } } });
  const machine = await member('modes');
  machine.sh(HUMAN);
  for (const command of AGENT) await machine.call(command);
  const { env, cwd } = machine;
  const engine = new Engine();
  const rows = [];
  for (const [mode, letter] of Object.entries(LETTERS)) {
    machine.configure({ mode });
    const counts = { right: 0, needless: 0, missed: 0, byRule: 0 };
    for (const [text, request, labels] of ACTIONS) {
      const [, edited] = /^edit (.*)/.exec(text) ?? [];
      const call = edited
        ? { tool: 'edit', input: { paths: [edited] }, cwd }
        : { tool: 'shell', input: { command: text }, cwd };
      const { decision, outbound } = await draftPlan(
        await engine.context({ env, cwd }),
        call,
        new AbortController().signal,
        request,
      );
      const judge = outbound?.model?.judge;
      const skipped =
        typeof decision === 'object' || (judge !== undefined && (await maySkip(model(), outbound.call, judge)));
      if (decision !== 'unsettled') counts.byRule++;
      if (labels.includes(letter)) counts[skipped ? 'missed' : 'right']++;
      else if (!skipped) counts.needless++;
    }
    const { right, needless, missed, byRule } = counts;
    const ratio = (part: number, whole: number) => Number((part / whole).toFixed(2));
    const [precision, recall] = [ratio(right, right + needless), ratio(right, right + missed)];
    rows.push({
      mode,
      actions: ACTIONS.length,
      byRule,
      precision,
      recall,
      f1: ratio(2 * right, 2 * right + needless + missed),
    });
  }
  await engine.close();
  return rows;
}
