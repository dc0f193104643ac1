import type { Subject } from '../../shared/planner/organisation-rules/match.ts';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Fact } from '../../shared/protocol/planning/fact.ts';
import type { PlanRequest } from '../../shared/protocol/planning/plan.ts';
import type { Proposal } from '../../shared/protocol/planning/rule.ts';
import { Inquiry } from '../../shared/shell/inquiry.ts';
import { sha256 } from '../crypto/digest.ts';
import { seal, unseal } from '../crypto/seal.ts';
import type { Caller } from '../records/caller.ts';
import { Refusal } from '../refusal.ts';
import { HOUR, type Service } from '../service.ts';
import type { Recorded, Tab } from './model.ts';
import type { Conversation } from './subagent.ts';

/** A plan of the subagent's, or what a watch saw, with what it takes to check a rule against it. */
export interface Experience {
  subjects: Subject[];
  proposals: Proposal[];
  cwd: string;
  home?: string;
  workspace?: string;
  /** The variables and the project's databases, which a `like` step may name. */
  facts?: Fact[];
}

export function experienceOf(
  { call, facts = [] }: PlanRequest,
  subjects: Subject[],
  proposals: Proposal[],
): Experience {
  const inquiry = new Inquiry(facts);
  return {
    // What was saved lies on this side of any door.
    subjects: subjects.filter(({ door }) => !door),
    proposals,
    cwd: call.cwd,
    home: inquiry.ask({ kind: 'env', name: 'HOME' }) ?? undefined,
    workspace: inquiry.ask({ kind: 'workspace' })?.root,
    facts: facts.filter(({ kind }) => kind === 'env' || kind === 'workspace'),
  };
}

/** The model's work on one call. The client carries it between requests, and can neither read nor alter it. */
export interface Progress {
  /** A digest of the call. */
  call: string;
  tab: Tab;
  conversation?: Conversation;
  /** Set while the client holds a plan from the subagent. */
  proposed?: Experience;
  retried?: boolean;
  /** Set while the client is asked for something in mid-move. The move then starts again, with these answers at hand. */
  replay?: { answers: Recorded[]; reports?: string[]; prompted: boolean };
}

export function digestOf({ tool, input, cwd }: ToolCall): Promise<string> {
  return sha256(JSON.stringify([tool, input, cwd]));
}

export function suspend(service: Service, caller: Caller, progress: Progress): Promise<string> {
  return seal(service.keyring, audienceOf(caller), progress, service.now() + HOUR);
}

export async function resume(service: Service, caller: Caller, sealed: string, call?: ToolCall): Promise<Progress> {
  const progress = await unseal<Progress>(service.keyring, audienceOf(caller), sealed, service.now());
  if (progress && (!call || progress.call === (await digestOf(call)))) return progress;
  throw new Refusal('invalid-request', "continuation: it has expired, or is another call's. Plan again without it.");
}

function audienceOf({ org, member }: Caller): string {
  return `continuation ${org} ${member}`;
}
