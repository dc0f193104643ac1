import path from 'node:path';
import type { Planned } from '../../../shared/kinds/kind.ts';
import { KINDS, withCommands } from '../../../shared/kinds/registry.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Effect, FileEffect, RunEffect, SocketAddress } from '../../../shared/protocol/planning/effect.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { commandLine, quote } from '../../../shared/shell/quote.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { type Context, policyOf } from '../context.ts';
import { planLocally } from '../facts/facts.ts';
import { maskGaps } from '../title.ts';

const PLANNING_MILLISECONDS = 10_000;
/** Variables that the watch, a shell or a package manager sets, and that lead to no state. */
const INCIDENTAL = /^(?:UNREGRET_\w+|_|SHLVL|(?:OLD)?PWD|(?:PYTHON|NODE_)?PATH|NODE_OPTIONS|BASH_\w+|npm_\w+|LD_\w+)$/;

/** What to save before an effect. */
export interface EffectPlan extends Planned {
  /** Paths on this machine that a program is known to change. */
  paths?: FilePath[];
}

/** Plans the effects of one call that are not on a file, and keeps what they show of the call as a whole. */
export class EffectPlanner {
  /** The programs of the call that no rule understands. `undefined` stands for one whose name is not known. */
  readonly unknownPrograms = new Set<string | undefined>();
  /** The call reached a server, or started a program that may have. */
  reachedOut = false;
  /** A daemon on this machine that the call reached may have written files for it. An `engine` often does. */
  daemon: 'engine' | 'other' | undefined;
  /** The addresses that the call connected to, and that no other effect has explained. */
  readonly #unexplained = new Set<string>();
  readonly #explained = new Set<string>();

  constructor(
    private readonly context: Context,
    call: ToolCall,
  ) {
    this.#noteUnknown(String(call.input.command));
  }

  /** `saved` are the call's steps so far that have no gap. `kernel`: the kernel reports this process's files. */
  async plan(effect: Exclude<Effect, FileEffect>, saved: readonly Step[], kernel: boolean): Promise<EffectPlan> {
    if (effect.does === 'run') return this.#planRun(effect, kernel);
    if (effect.does === 'listen') return { steps: [], gaps: [] };
    this.reachedOut = true;
    const address = 'address' in effect && effect.address ? nameOf(effect.address) : undefined;
    if (address) (effect.does === 'connect' ? this.#unexplained : this.#explained).add(address);
    const facts = Object.entries(this.context.env).map(([name, value]): Fact => ({ kind: 'env', name, value }));
    const plans = KINDS.flatMap((kind) => kind.reported?.(effect, { facts, steps: saved }) ?? []);
    return { steps: plans.flatMap(({ steps }) => steps).map(withCommands), gaps: plans.flatMap(({ gaps }) => gaps) };
  }

  /** What the call may have changed beyond the watch's sight. */
  gaps(): Gap[] {
    return [...this.#unexplained]
      .filter((address) => !this.#explained.has(address))
      .map((address) => ({
        code: 'opaque',
        message: `it connected to ${address}, and what it changed there is not known`,
        blocking: false,
      }));
  }

  /** A program is planned as the command line that would start it, by the same rules as a call. */
  async #planRun({ argv, cwd, env }: RunEffect, kernel: boolean): Promise<EffectPlan> {
    const { context } = this;
    const names = Object.keys(env).filter((name) => /^[A-Za-z_]\w*$/.test(name) && !INCIDENTAL.test(name));
    const assigned = names.filter((name) => env[name] !== context.env[name]);
    const words = [...assigned.map((name) => `${name}=${quote(env[name] ?? '')}`), commandLine(argv)];
    // Its standard input is not known.
    const call = { tool: 'shell', input: { command: `${words.join(' ')} <&3` }, cwd };
    const [policy, signal] = [policyOf(context), AbortSignal.timeout(PLANNING_MILLISECONDS)];
    const { rules } = context.account.guidance.current ?? {};
    const { plan } = await planLocally(call, { env: context.env, policy, rules, workspace: context.workspace, signal });
    if (plan.verdict === 'opaque') this.#noteUnknown(commandLine(argv));

    const isLocalFiles = ({ kind, door }: Step): boolean => kind === 'files' && !door?.length;
    const named = plan.steps.filter((step) => isLocalFiles(step) && !step.precaution);
    const steps = plan.steps.filter((step) => !isLocalFiles(step));
    this.reachedOut ||= steps.length > 0;
    const gaps = plan.gaps.filter(({ code }) => code !== 'opaque');
    // The kernel sees just what a program changes. Only a removal is quicker to save by rule, all at once.
    const byRule = !kernel || path.basename(argv[0] ?? '') === 'rm';
    return {
      steps,
      gaps: maskGaps(gaps, call, context.env),
      paths: byRule ? named.flatMap(({ target }) => target.paths as FilePath[]) : [],
    };
  }

  #noteUnknown(command: string): void {
    for (const suspect of SHELL.analyseAlone(command).suspects) this.unknownPrograms.add(suspect?.program);
  }
}

function nameOf(address: SocketAddress): string {
  return 'socket' in address ? address.socket : `${address.host}:${address.port}`;
}
