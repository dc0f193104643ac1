import { KINDS, merged, withCommands } from '../kinds/registry.ts';
import { firstFew } from '../lists.ts';
import type { Policy } from '../protocol/backups/policy.ts';
import { EditInput, ShellInput, type ToolCall } from '../protocol/planning/call.ts';
import type { Gap } from '../protocol/planning/gap.ts';
import type { Plan, PlanRequest } from '../protocol/planning/plan.ts';
import type { ActiveRule } from '../protocol/planning/rule.ts';
import type { Step } from '../protocol/planning/step.ts';
import { Findings } from '../shell/findings.ts';
import { Inquiry } from '../shell/inquiry.ts';
import { editFindings } from '../tools/edits.ts';
import { mcpFindings } from '../tools/mcp/index.ts';
import { SHELL } from '../tools/rulebook.ts';
import { settingsOf, variablesOf } from './call-variables.ts';
import { closedDoor } from './doors.ts';
import { applyRules } from './organisation-rules/apply.ts';
import type { Subject } from './organisation-rules/match.ts';
import { subjectsOf } from './subjects.ts';

/** Decides what to save before a call. Pure: what it needs to know comes back as questions. */
export function plan(request: PlanRequest, policy: Policy, rules: readonly ActiveRule[] = []): Plan {
  return assess(request, policy, rules).plan;
}

/** The plan, and the parts of the call that no rule explains. */
export function assess(
  { call, facts = [] }: PlanRequest,
  policy: Policy,
  rules: readonly ActiveRule[],
): { plan: Plan; open: Subject[] } {
  const inquiry = new Inquiry(facts);
  const findings = examine(call, inquiry);
  if (findings.verdict !== 'opaque') return { plan: conclude(findings, inquiry, policy), open: [] };

  // An organisation's rules only add steps. The call stays opaque, so the standing set is saved all the same.
  const withVariables = rules.some(({ rule }) => rule.steps.some(({ kind }) => kind === 'like'));
  const { subjects, whole } = subjectsOf(call, findings, withVariables);
  const open: Subject[] = [];
  for (const subject of subjects) {
    const isSetting = settingsOf('program' in subject ? [subject.program] : []);
    const isCalls = (name: string): boolean => isSetting(name) || variablesOf(call).includes(name);
    const { steps, gaps, explained } = applyRules(rules, subject, { inquiry, isCalls });
    for (const gap of gaps) findings.gap(gap);
    for (const step of steps) findings.step(step);
    if (!explained) open.push(subject);
  }
  const made = conclude(findings, inquiry, policy);
  return { plan: made.status === 'ready' && whole && open.length === 0 ? { ...made, explained: true } : made, open };
}

function conclude(findings: Findings, inquiry: Inquiry, policy: Policy): Plan {
  const { verdict } = findings;
  if (verdict === 'read-only') return { status: 'ready', verdict, steps: [], gaps: [] };

  // Wait for open questions: an answer may make the call no longer opaque, and the standing set unnecessary.
  const precautions =
    verdict === 'opaque' && (findings.surelyOpaque || !inquiry.waiting)
      ? KINDS.flatMap((kind) => kind.precautions?.(inquiry, findings) ?? [])
      : [];
  if (inquiry.waiting && findings.guessed) return { status: 'needs-facts', questions: inquiry.questions };

  const steps: Step[] = [];
  const gaps: Gap[] = [...findings.gaps.values()].filter(({ code }) => code !== 'opaque');
  const gathered = KINDS.flatMap((kind) => kind.gathered?.(findings) ?? []);
  const found = [...gathered, ...findings.steps.values(), ...precautions];
  for (const step of merged(found, verdict === 'opaque')) {
    const gap = closedDoor(step, policy);
    if (gap) gaps.push(gap);
    else steps.push(withCommands(step));
  }
  if (verdict === 'opaque')
    gaps.push({ code: 'opaque', message: firstFew([...findings.doubts], '; '), blocking: false });
  return { status: 'ready', verdict, steps, gaps };
}

function examine(call: ToolCall, inquiry: Inquiry): Findings {
  const { tool, input, cwd } = call;
  if (tool === 'shell') return SHELL.analyse(ShellInput.parse(input).command, cwd, inquiry);
  if (tool === 'edit') return editFindings(EditInput.parse(input), cwd, inquiry);
  if (tool === 'mcp') return mcpFindings(call, inquiry);
  const findings = new Findings();
  if (tool !== 'read') findings.doubt(`no rule knows the tool ${tool}`, true);
  return findings;
}
