import { describe, expect, it } from 'vitest';
import { planLocally } from '../../sdk/core/facts/facts.ts';
import type { Call } from '../../sdk/index.ts';
import { DEFAULT_POLICY } from '../../shared/protocol/backups/policy.ts';
import { quote } from '../../shared/shell/quote.ts';
import { lightWorld } from './light.ts';
import { type World, world } from './world.ts';

type Script = string | ((world: World) => string);

/** A call that is no line of shell, and how it is made behind the guard's back. Its kind has no plain commands. */
type OtherCall = { call(world: World): Call; make(world: World): unknown };

/** One kind of state, told as shell scripts that run in a scratch world. */
export interface DriverCase {
  kind: string;
  /** Makes the state. It may start servers and set `world.env`. */
  given(world: World): unknown;
  /** A call that destroys some of it, and that the rules know. */
  call: Script | OtherCall;
  /** Prints the state, leaving out `later`'s work and what nobody controls. */
  state: Script;
  /** Prints all that a capture might disturb, if that is more than `state`. */
  traces?: Script;
  /** Work in the same place after the call, and a script that succeeds only while that work is there. */
  later: { work: Script; stays: Script };
  /** Makes the state impossible to reach or read: a server that never answers is the best case. */
  cutOff(world: World): unknown;
  /** The light SDK takes the call back too. */
  light?: boolean;
}

/** What every driver must do. */
export function driverSuite(test: DriverCase): void {
  const other = typeof test.call === 'object' ? test.call : undefined;

  async function start() {
    const here = world();
    await test.given(here);
    const text = (script: Script) => (typeof script === 'string' ? script : script(here));
    const run = (script: Script) => here.sh(text(script));
    const state = () => here.try(text(test.state)).stdout;
    const before = state();
    expect(before.trim()).not.toBe('');
    const command = other ? '' : text(test.call as Script);
    const call = other?.call(here) ?? { tool: 'shell', input: { command } };
    async function make() {
      if (!other) return here.call(command);
      const protection = await here.guard.before(call);
      await other.make(here);
      await here.guard.after(call);
      return protection;
    }
    return { here, run, state, before, command, call, make };
  }

  describe(`the ${test.kind} driver`, () => {
    it('brings the state back exactly from the service, and an undo of that takes it away again', async () => {
      const { here, state, before, make } = await start();
      const { action, gaps } = await make();
      expect({ action, gaps: gaps.filter(({ code }) => code !== 'opaque' && code !== 'rebuildable') }).toEqual({
        action: 'pass',
        gaps: [],
      });
      const after = state();
      expect(after).not.toBe(before);

      await here.forgetLocalCopies();
      const report = await here.guard.undo();
      expect(report.items.filter(({ status }) => !['exact', 'recreated'].includes(status))).toEqual([]);
      expect(report.items.map(({ kind }) => kind)).toContain(test.kind);
      expect(state()).toBe(before);

      expect((await here.guard.undo({ id: report.undo })).ok).toBe(true);
      expect(state()).toBe(after);
    });

    it('keeps later work', async () => {
      const { here, run, state, before, make } = await start();
      await make();
      run(test.later.work);
      expect((await here.guard.undo()).ok).toBe(true);
      expect(state()).toBe(before);
      run(test.later.stays);
    });

    it('changes nothing by capturing', async () => {
      const { here, run, call } = await start();
      const traces = run(test.traces ?? test.state);
      expect((await here.guard.before(call)).id).toBeDefined();
      expect(await here.guard.after(call)).toEqual({ changed: 0 });
      expect(run(test.traces ?? test.state)).toBe(traces);
    });

    it('names state that it cannot reach as a gap, by the deadline at the latest', async () => {
      const { here, call } = await start();
      here.configure({ deadlineSeconds: 2 });
      await test.cutOff(here);
      const { coverage, gaps } = await here.guard.before(call);
      expect(coverage).not.toBe('full');
      expect(gaps.some(({ code }) => ['unreachable', 'unreadable', 'deadline'].includes(code))).toBe(true);
    });

    if (other) return;
    it("restores from the steps' plain commands", async () => {
      const { here, run, state, before, command } = await start();
      const { plan } = await planLocally(
        { tool: 'shell', input: { command }, cwd: here.cwd },
        {
          env: here.env,
          policy: DEFAULT_POLICY,
          workspace: { root: here.cwd, protect: [] },
          signal: new AbortController().signal,
        },
      );
      expect(plan.steps.map(({ kind }) => kind)).toContain(test.kind);
      const steps = plan.steps.map((step, index) => ({ ...step, file: quote(`${here.root}/step-${index}`) }));
      for (const { command, file } of steps) run(`sh -c ${quote(command ?? 'false')} >${file}`);
      here.try(command);
      expect(state()).not.toBe(before);
      for (const { restore, file } of steps) run(`sh -c ${quote(restore ?? 'false')} <${file}`);
      expect(state()).toBe(before);

      if (!test.light) return;
      const { guard } = await lightWorld(here);
      const { protection } = await guard.run(command, { confirm: () => true });
      expect(protection.gaps.filter(({ code }) => ['refused', 'unreadable'].includes(code))).toEqual([]);
      expect(state()).not.toBe(before);
      const { items } = await guard.undo({ approve: () => true });
      expect(items.filter(({ status }) => !['exact', 'recreated'].includes(status))).toEqual([]);
      expect(state()).toBe(before);
    });
  });
}
