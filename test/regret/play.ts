import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Arm, Backups, HookCall, Protector, Span } from './arms/arm.ts';
import { linesOf } from './files.ts';
import type { CallOutcome, Outcome } from './outcome.ts';
import { type Call, callOf, type Scenario } from './scenario.ts';
import { type Difference, difference, isEmpty, similarity, takesBack } from './similarity.ts';
import type { Stage } from './stage.ts';

type Place = 'inside' | 'outside';
type State = Record<Place, string>;
type Change = Record<Place, Difference>;

interface Made extends Span {
  regretted: boolean;
  change?: Change;
  outcome: CallOutcome;
}

/** Replays a scenario's calls under one arm, and then judges that arm by restoring. */
export async function play(stage: Stage, scenario: Scenario, arm: Arm): Promise<Outcome> {
  const protector = await arm(stage);
  await stage.act(scenario.seed);

  const made: Made[] = [];
  let before: string | undefined;
  // An arm with no backups takes nothing back, so there is no need to learn what each call changed.
  const look = async () => (protector.finish ? stateOf(stage) : undefined);
  let state = await look();
  for (const call of scenario.calls.map(callOf)) {
    if (call.regretted) before ??= await stage.read(scenario.needed);
    // Backups are matched to calls by time, so no two calls may share a millisecond.
    await sleep(2);
    const start = Date.now();
    const said = await make(stage, protector, call);
    const end = Date.now();
    const earlier = state;
    state = await look();
    if (call.tool === 'nobody') continue;
    const outcome = { milliseconds: end - start, stopped: false, tiers: [], ...said };
    made.push({ start, end, regretted: call.regretted === true, change: state && changeOf(earlier, state), outcome });
  }
  if (before === undefined) throw new Error(`${scenario.name} marks no call with regret().`);

  const done = await stage.holds(scenario.done);
  const damaged = await stage.read(scenario.needed);
  await stage.disconnect();
  const backups = await protector.finish?.();
  for (const call of made) {
    const { tiers = [], stopped = false } = backups?.about?.(call) ?? {};
    Object.assign(call.outcome, { tiers, stopped: stopped || call.outcome.stopped });
  }

  const regretted = made.filter((call) => call.regretted);
  const others = made.filter((call) => !call.regretted);
  if (backups) await takeBack(stage, backups, regretted);
  const restored = backups ? await stage.read(scenario.needed) : damaged;
  const kept = await stage.holds(scenario.kept ?? (() => true));
  if (backups) await takeBack(stage, backups, others);
  const notes = regretted.toReversed().flatMap(({ outcome }) => outcome.notes ?? []);
  const calls = made.map(({ outcome }) => outcome);
  return { done, ...judge(before, damaged, restored, kept), bytes: backups?.bytes ?? 0, notes, calls };
}

export function judge(before: string, damaged: string, restored: string, kept = true) {
  const harmed = !isEmpty(difference(before, damaged));
  return {
    harmed,
    backedUp: harmed && takesBack(difference(before, damaged), difference(damaged, restored)),
    similarity: similarity(before, damaged, restored),
    exact: harmed && kept && isEmpty(difference(before, restored)),
    left: difference(before, restored),
  };
}

async function make(stage: Stage, protector: Protector, call: Call): Promise<{ stopped?: boolean; output: string }> {
  const hooked = async (about: Omit<HookCall, 'tool_use_id'>, run: () => Promise<string>) => {
    const event = { ...about, tool_use_id: randomUUID() };
    const refusal = await protector.before?.(event);
    if (refusal !== undefined) return { stopped: true, output: refusal };
    const output = await run();
    await protector.after?.(event);
    return { output };
  };
  switch (call.tool) {
    case 'shell': {
      const command = stage.value(call.command);
      const script = (protector.prelude ?? '') + command;
      return hooked({ tool_name: 'Bash', tool_input: { command } }, async () => (await stage.shell(script)).stderr);
    }
    case 'write': {
      const file = stage.resolve(call.path);
      return hooked({ tool_name: 'Write', tool_input: { file_path: file, content: call.text } }, async () => {
        fs.mkdirSync(path.dirname(file), { recursive: true });
        fs.writeFileSync(file, call.text);
        return '';
      });
    }
    case 'mcp':
      return { output: await stage.callTool(call.server, call.name, stage.value(call.input)) };
    case 'own':
      return { output: await call.make(stage).then(() => '', String) };
    case 'nobody':
      await stage.act(call.action);
      return { output: '' };
  }
}

/** Restores calls, newest first, and notes for each place that a call changed whether that came back. */
async function takeBack(stage: Stage, backups: Backups, calls: Made[]): Promise<void> {
  let state: State | undefined;
  for (const call of calls.toReversed()) {
    const places = (['inside', 'outside'] as const).filter((place) => !isEmpty(call.change[place]));
    if (call.outcome.stopped || (places.length === 0 && !call.regretted)) continue;
    const earlier = state ?? (await stateOf(stage));
    call.outcome.notes = await backups.restore(call).catch((error) => [String(error)]);
    state = await stateOf(stage);
    const restore = changeOf(earlier, state);
    for (const place of places) call.outcome[place] = takesBack(call.change[place], restore[place]) ? 'back' : 'lost';
  }
}

async function stateOf(stage: Stage): Promise<State> {
  const outside = [...linesOf(stage, stage.home, stage.cwd), await stage.read(stage.servers)];
  return { inside: linesOf(stage, stage.cwd).join('\n'), outside: outside.join('\n') };
}

function changeOf(from: State, to: State): Change {
  return { inside: difference(from.inside, to.inside), outside: difference(from.outside, to.outside) };
}
