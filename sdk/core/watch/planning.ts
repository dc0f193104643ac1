import path from 'node:path';
import type { Planned } from '../../../shared/kinds/kind.ts';
import { KINDS, withCommands } from '../../../shared/kinds/registry.ts';
import { Redactor } from '../../../shared/privacy/redact.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Effect, FileEffect, RunEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { commandLine, quote } from '../../../shared/shell/quote.ts';
import { PROGRAMS_BEYOND_FILES, SHELL } from '../../../shared/tools/rulebook.ts';
import { readableText } from '../../system/disk/text-files.ts';
import type { Sender } from '../../system/watch/sender.ts';
import { type Context, policyOf } from '../context.ts';
import { dotenvFiles } from '../facts/databases.ts';
import { planLocally } from '../facts/facts.ts';
import { Vetting } from '../planning/vetting.ts';
import { maskGaps } from '../title.ts';
import { Connections } from './connections.ts';

const PLANNING_MILLISECONDS = 10_000;
/** Variables that the watch, a shell or a package manager sets, and that lead to no state. */
const INCIDENTAL = /^(?:UNREGRET_\w+|_|SHLVL|(?:OLD)?PWD|(?:PYTHON|NODE_)?PATH|NODE_OPTIONS|BASH_\w+|npm_\w+|LD_\w+)$/;
/** A command that may start a program without its probe, so another of that name that had one proves nothing. */
const LOSES_PROBE = /\b(PYTHONPATH|NODE_OPTIONS)=(?!\S*\$\{?\1)|\benv +-[iu ]|\bpython[\d.]* +-[a-z]*[IES]/;

/** In a target as JSON: a loopback address with its port, or such a host with a port beside it. */
const LOCAL_PORT = /[/@"](?:localhost|127\.0\.0\.1):(\d+)|"host":"(?:localhost|127\.0\.0\.1)","port":"?(\d+)/;

/** What to save before an effect. */
export interface EffectPlan extends Planned {
  /** Paths on this machine that a program is known to change. */
  paths?: FilePath[];
  /** The program leaves nothing at those paths. */
  onlyRemoves?: boolean;
}

/** Plans the effects of one call that are not on a file, and keeps what they show of the call as a whole. */
export class EffectPlanner {
  /** The programs of the call that no rule understands. `undefined` stands for one whose name is not known. */
  readonly unknownPrograms = new Set<string | undefined>();
  readonly connections: Connections;
  #startedClient = false;
  #facts: Fact[] | undefined;

  /** `started` tells when the call began, in milliseconds since 1970. */
  constructor(
    private readonly context: Context,
    call: ToolCall,
    started: () => number,
  ) {
    this.#noteUnknown(String(call.input.command));
    const isUnderstood = (name: string): boolean =>
      PROGRAMS_BEYOND_FILES.includes(name) && !this.unknownPrograms.has(name);
    this.connections = new Connections({ started, isUnderstood });
  }

  /** The call reached a server, or started a program that may have. */
  get reachedOut(): boolean {
    return this.#startedClient || this.connections.reachedOut;
  }

  /** `saved` are the call's steps so far that have no gap. `kernel`: the kernel reports this process's files. */
  async plan(
    effect: Exclude<Effect, FileEffect>,
    sender: Sender,
    saved: readonly Step[],
    kernel: boolean,
  ): Promise<EffectPlan> {
    if (effect.does === 'run') return this.#planRun(effect, kernel);
    const meant = this.connections.follow(effect, sender.process);
    const call = meant && { facts: this.#secretSources(), steps: saved };
    const plans = call ? KINDS.flatMap((kind) => kind.reported?.(meant, call) ?? []) : [];
    return { steps: plans.flatMap(({ steps }) => steps).map(withCommands), gaps: plans.flatMap(({ gaps }) => gaps) };
  }

  /** What the call may have changed beyond the watch's sight. */
  gaps(): Gap[] {
    return this.connections.gaps();
  }

  #secretSources(): Fact[] {
    const { env, cwd, workspace } = this.context;
    this.#facts ??= [
      ...Object.entries(env).map(([name, value]): Fact => ({ kind: 'env', name, value })),
      ...dotenvFiles(cwd, workspace.root).map(
        (file): Fact => ({ kind: 'file', path: file, value: readableText(file) }),
      ),
    ];
    return this.#facts;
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
    const made = await planLocally(call, { env: context.env, policy, rules, workspace: context.workspace, signal });
    const plan = new Vetting(context, call, new Redactor(context.env), made.facts).plan(made.plan);
    const program = path.basename(argv[0] ?? '');
    if (plan.verdict === 'opaque') this.#noteUnknown(commandLine(argv));
    // What such a program has another machine do, as with `ssh host ./deploy`, is seen by no watch.
    if (plan.verdict === 'opaque' && PROGRAMS_BEYOND_FILES.includes(program)) this.unknownPrograms.add(program);

    const isLocalFiles = ({ kind, door }: Step): boolean => kind === 'files' && !door?.length;
    const named = plan.steps.filter((step) => isLocalFiles(step) && !step.precaution);
    const steps = plan.steps.filter((step) => !isLocalFiles(step) && !this.#isOnOwnServer(step));
    this.#startedClient ||= steps.length > 0;
    const gaps = plan.gaps.filter(({ code }) => code !== 'opaque');
    // The kernel sees just what a program changes. Only a removal is quicker to save by rule, all at once.
    const byRule = !kernel || program === 'rm';
    return {
      steps,
      gaps: maskGaps(gaps, call, context.env),
      onlyRemoves: program === 'rm',
      paths: byRule ? named.flatMap(({ target }) => target.paths as FilePath[]) : [],
    };
  }

  /** Whether a step's target names a port of this machine on which the call itself listens, as a test's server does. */
  #isOnOwnServer({ target, door }: Step): boolean {
    const [, inUrl, inSettings] = LOCAL_PORT.exec(JSON.stringify(target)) ?? [];
    const port = Number(inUrl ?? inSettings);
    return !door?.length && port > 0 && this.connections.isOwn({ host: '127.0.0.1', port });
  }

  #noteUnknown(command: string): void {
    if (LOSES_PROBE.test(command)) this.unknownPrograms.add(undefined);
    for (const suspect of SHELL.analyseAlone(command).suspects) this.unknownPrograms.add(suspect?.program);
  }
}
