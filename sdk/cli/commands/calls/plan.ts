import { shortfallOf } from '../../../../shared/kinds/registry.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import type { ReadyPlan } from '../../../../shared/protocol/planning/plan.ts';
import { planLocally } from '../../../core/facts/facts.ts';
import { draftPlan, planCall } from '../../../core/planning/planning.ts';
import { shellCall } from '../../../core/protect/run.ts';
import { workspaceRoot } from '../../../system/disk/workspace-root.ts';
import { NotSetUp } from '../../../system/service/service.ts';
import { command } from '../../command.ts';
import { masked } from '../../masked-plan.ts';
import { describeUse, gapLines, stepLines } from '../../report.ts';

const VERDICTS = {
  'read-only': 'Read-only: it changes nothing, so nothing is saved.',
  known: 'Known: the rules name all that it changes.',
  opaque: 'Opaque: the rules do not understand all that it does.',
};

const LOOKS_FURTHER = 'The capture then looks at each resource, and saves its data or names it as a gap.';

export default command({
  usage: `plan [--outbound] -- COMMAND…
    Shows what would be saved before a command, and why. It does not run the command.
    --outbound  print exactly what would leave this machine for planning, and do not send it`,
  options: { outbound: { type: 'boolean' } },
  args: [1, Number.POSITIVE_INFINITY],
  takesCommand: true,
  async run({ args, flags, env, cwd, output, context }) {
    const call = shellCall(args.length === 1 ? (args[0] as string) : args, cwd);
    const { signal } = new AbortController();
    if (flags.outbound) {
      const { outbound = null } = await draftPlan(await context(), call, signal);
      return output.result(
        outbound,
        outbound ? JSON.stringify(outbound, null, 2) : 'Nothing would leave this machine.',
      );
    }
    const { plan, by } = await context().then(
      (here) => planCall(here, call, signal),
      async (error) => {
        if (!(error instanceof NotSetUp)) throw error;
        const workspace = { root: workspaceRoot(cwd), protect: [] };
        return { ...(await planLocally(call, { env, policy: DEFAULT_POLICY, workspace, signal })), by: 'client' };
      },
    );
    const shown = masked(plan, call, env);
    output.result({ ...shown, by }, () => describe(shown));
  },
});

function describe({ verdict, steps, gaps: all, model }: ReadyPlan): string[] {
  const provisional = new Set(steps.map(shortfallOf));
  const gaps = all.filter(({ message }) => !provisional.has(message));
  return [
    VERDICTS[verdict],
    ...(model ? [`Tier 4: ${describeUse(model)}.`] : []),
    ...steps.flatMap(stepLines),
    ...(gaps.length < all.length ? ['', LOOKS_FURTHER] : []),
    ...(gaps.length > 0 ? ['', ...gapLines(gaps, (code) => code)] : []),
  ];
}
