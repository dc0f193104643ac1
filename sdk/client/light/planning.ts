import { Redactor } from '../../../shared/privacy/redact.ts';
import { decoded } from '../../../shared/protocol/address.ts';
import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { PlanRequest, ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { checkScript } from './check.ts';
import { type Asking, answerAll, databaseVariables } from './facts.ts';
import { messageOf, Unsaved } from './machine.ts';
import type { Service } from './service.ts';

/** Each answer can lead to one more question. After this many rounds, the rest go back unanswered. */
const MOST_ANSWERED_ROUNDS = 16;
const MOST_ROUNDS = 64;
/** A password in a URL, with escapes that the service cannot decode behind a placeholder. */
const ESCAPED_PASSWORD = /:\/\/[^\s:/@]*:([^\s/@]*%[^\s/@]*)@/g;

export type Runnable = Step & Required<Pick<Step, 'list' | 'command' | 'revert'>>;
export type CheckedPlan = Pick<ReadyPlan, 'verdict' | 'gaps'> & { steps: Runnable[]; policy: Policy };

/** Asks the service for a call's plan, answers its questions, and puts a gap in place of each step that cannot be run. */
export async function planCall(
  service: Service,
  call: ToolCall,
  known: Policy,
  place: Omit<Asking, 'never' | 'names'> & { shell: string },
): Promise<CheckedPlan> {
  const { privacy } = known;
  if (privacy.planning === 'local') {
    throw new Unsaved('excluded', 'privacy.planning is local, which takes the full SDK');
  }
  const redactor = new Redactor(place.env);
  const facts: Fact[] = place.shell === 'bash' ? [] : [{ kind: 'shell', value: { program: 'dash' } }];
  let variables: PlanRequest['variables'];
  let evidence = textsIn(call.input).join('\n');
  const names = (text: string): boolean => evidence.toLowerCase().includes(text.toLowerCase());
  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const request = { call, facts, variables, listings: true };
    const sent = privacy.planning === 'full' ? request : redactor.hide(request);
    const plan = redactor.reveal(await service.call('POST /plans', sent, place.signal));
    if (plan.status === 'ready') {
      const steps = plan.steps.map((step) => withPasswordsDecoded(step, evidence));
      return { ...checked({ ...plan, steps }, names), policy: (plan.policy as Policy | undefined) ?? known };
    }
    const asking = { ...place, never: privacy.neverCapture.paths, names };
    const answers = round > MOST_ANSWERED_ROUNDS ? plan.questions : await answerAll(plan.questions, asking);
    facts.push(...answers);
    if (answers.some(({ kind }) => kind === 'workspace' || kind === 'databases'))
      variables ??= await databaseVariables(asking);
    // What a question has made `echo` print is no evidence.
    const found = answers.map((fact) => (fact.kind !== 'output' || /^git /.test(fact.command)) && (fact as Fact).value);
    evidence += `\n${textsIn([variables, found]).join('\n')}`;
  }
  throw new Unsaved('unreachable', 'the service asks too much');
}

function textsIn(value: unknown): string[] {
  return typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(textsIn);
}

/** A script takes the password by a variable, in one word with no quotes. */
function withPasswordsDecoded(step: Step, evidence: string): Step {
  let json = JSON.stringify(step);
  for (const [, escaped = ''] of evidence.matchAll(ESCAPED_PASSWORD)) {
    // An octal escape means nothing to any shell on the way, however often the script is quoted.
    const octal = Array.from(new TextEncoder().encode(decoded(escaped)), (byte) => `\\${byte.toString(8)}`);
    json = json
      .replaceAll(`"password":"${escaped}"`, () => `"password":${JSON.stringify(decoded(escaped))}`)
      .replaceAll(`=${escaped} `, () => JSON.stringify(`="$(printf "${octal.join('')}")" `).slice(1, -1));
  }
  return JSON.parse(json);
}

function checked({ verdict, steps, gaps }: ReadyPlan, names: (text: string) => boolean): Omit<CheckedPlan, 'policy'> {
  const plan: Omit<CheckedPlan, 'policy'> = { verdict, steps: [], gaps: [...gaps] };
  for (const step of steps) {
    const { kind, reason, precaution, list, command, revert } = step;
    if (!list || !command || !revert) {
      const message = `${reason}, and only the full SDK saves that`;
      plan.gaps.push({ code: 'unsupported', message, blocking: !precaution });
      continue;
    }
    try {
      for (const script of [list, command]) checkScript(script, { kind, names });
      // A rule's own restore command may be anything, so a person is asked about it at undo.
      if (kind !== 'command') checkScript(revert, { kind, names, writes: true });
      plan.steps.push({ ...step, list, command, revert });
    } catch (error) {
      const message = `${reason}, but the service's command was not run: ${messageOf(error)}`;
      plan.gaps.push({ code: 'refused', message, blocking: !precaution });
    }
  }
  return plan;
}
