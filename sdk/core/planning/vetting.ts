import { statSync } from 'node:fs';
import { Bounds } from '../../../shared/planner/bounds.ts';
import { isLoopback, isNeverHost } from '../../../shared/privacy/hosts.ts';
import type { Redactor } from '../../../shared/privacy/redact.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { LONGEST_REPORT, type ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { expand } from '../../../shared/protocol/planning/words.ts';
import { admitReader, runReader } from '../../kinds/command/index.ts';
import { isWithin, physical } from '../../system/disk/paths.ts';
import { openDoor } from '../../system/doors/open.ts';
import { messageOf, quietly } from '../../system/errors.ts';
import { type Context, limitsFor, policyOf } from '../context.ts';
import { isNeverCaptured } from './withheld.ts';

const PROBE_MILLISECONDS = 5000;
/** Read more than is sent, so that a secret at the truncation point is still detected. */
const PROBE_BYTES = 4 * LONGEST_REPORT;

/** The client's own checks on what it is asked to run for one call, whoever asks. */
export class Vetting {
  #made: Bounds | undefined;

  constructor(
    private readonly context: Context,
    private readonly call: ToolCall,
    private readonly redactor: Redactor,
    private readonly facts: readonly Fact[] = [],
  ) {}

  /** The client's own plan, with a gap in place of each step of a rule's that reaches further than the call. */
  plan(plan: ReadyPlan): ReadyPlan {
    const refusals = plan.steps.map((step) => (step.rule === undefined ? undefined : this.refuse(step)));
    const steps = plan.steps.filter((_, at) => !refusals[at]);
    return { ...plan, steps, gaps: [...plan.gaps, ...refusals.filter((gap) => gap !== undefined)] };
  }

  /** The gap that takes the place of a step, if the step reaches further than the call. */
  refuse(step: Step): Gap | undefined {
    const verdict = quietly(() => ({ refusal: this.#bounds.refuseStep(step) }));
    const { refusal } = verdict ?? { refusal: 'it could not be checked' };
    const author = step.rule ? `rule ${step.rule}` : step.tier === 4 ? 'the model' : 'the service';
    const message = `a step of ${author} was not run: ${refusal}`;
    return refusal ? { code: 'refused', message, blocking: !step.precaution && step.tier !== 4 } : undefined;
  }

  /** What a probe printed, without its secrets, or why it was not run. */
  async probe(written: readonly string[], deadline: AbortSignal): Promise<string> {
    const { context, call, redactor } = this;
    const refusal = policyOf(context).privacy.model.probes
      ? (this.#bounds.refuseProbe(written) ?? unapproved(context, written))
      : 'policy allows no probes';
    if (refusal) return `Refused: ${refusal}`;
    const signal = AbortSignal.any([deadline, AbortSignal.timeout(PROBE_MILLISECONDS)]);
    const door = openDoor({ env: context.env, cwd: call.cwd, signal });
    const text = await runReader(expand(written, context.env), door, { cwd: call.cwd, most: PROBE_BYTES }).then(
      ({ output }) => output.subarray(0, PROBE_BYTES).toString(),
      (error) => `Failed: ${messageOf(error)}`,
    );
    // Mask the secrets that the probe sent, since a server may echo them.
    const sent = this.#bounds.secretsIn(written);
    const masked = redactor.mask(sent.reduce((rest, secret) => rest.replaceAll(secret, '***'), text));
    return masked.length > LONGEST_REPORT ? `${masked.slice(0, LONGEST_REPORT - 6)} [cut]` : masked;
  }

  /** Created lazily: most calls never need the bounds. */
  get #bounds(): Bounds {
    const { context, call, redactor } = this;
    this.#made ??= new Bounds(call, context.env, this.facts, {
      redactor,
      physical,
      objectToPath: (path) => objectToPath(context, path),
      objectToHost: (host) => objectToHost(context, host),
    });
    return this.#made;
  }
}

/** A probe is held to the same approval as a step that runs its command. */
function unapproved(context: Context, command: readonly string[]): string | undefined {
  try {
    admitReader(expand(command, context.env), limitsFor(context, { kind: 'command', target: { command } }));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function objectToPath(context: Context, path: string): string | undefined {
  if (isWithin(path, physical(context.account.ownFolder))) return "it reads unregret's own folder";
  if (isNeverCaptured(context, path)) return 'policy never captures this path';
  // Refuse special files: reading a pipe consumes its data.
  const stats = quietly(() => statSync(path));
  return !stats || stats.isFile() || stats.isDirectory() ? undefined : 'it reads something that is no file or folder';
}

function objectToHost(context: Context, host: string): string | undefined {
  const { doors, privacy } = policyOf(context);
  if (!doors.remote && !isLoopback(host)) return 'policy (doors.remote) forbids reaching another machine';
  const never = isNeverHost(privacy.neverCapture.hosts, host);
  return never ? 'policy never captures anything on this host' : undefined;
}
