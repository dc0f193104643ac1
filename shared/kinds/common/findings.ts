import { isLoopback } from '../../privacy/hosts.ts';
import { isSecretName, isSetting } from '../../privacy/names.ts';
import type { RequestEffect } from '../../protocol/planning/effect.ts';
import type { Fact } from '../../protocol/planning/fact.ts';
import type { Invocation } from '../../shell/rules/rule.ts';
import type { Planned, WatchedCall } from '../kind.ts';

/** How a rule reports what a request changes, whether a command or a watched program sends it. */
export type Findings = Pick<Invocation, 'step' | 'gap' | 'opaque'>;

/** A value this long is no accident where it ends a credential, whatever its variable is called. */
const SHORTEST_UNNAMED_SECRET = 12;

/**
 * Plans a watched program's request by the rules for commands. Builds and test runs send requests too, so less stops
 * one: only a removal from another machine that a driver knows, and then fails to save.
 */
export function planRequest(effect: RequestEffect, removes: boolean, judge: (findings: Findings) => void): Planned {
  const { host, hostname } = new URL(effect.url);
  const { address = { host: hostname }, proxy } = effect;
  const local = proxy ? isLoopback(hostname) : 'socket' in address || isLoopback(address.host);
  const planned: Planned = { steps: [], gaps: [] };
  judge({
    step({ kind, target, reason, precaution }) {
      planned.steps.push({ kind, target, reason, tier: 2, precaution: precaution || local || !removes || undefined });
    },
    gap: (code, message) => planned.gaps.push({ code, message: `${message}, at ${host}`, blocking: false }),
    opaque() {
      const place = 'socket' in address ? address.socket : host;
      const message = `a program sent ${place} a request that may have changed something there, and no backup can follow it`;
      planned.gaps.push({ code: 'unsupported', message, blocking: false });
    },
  });
  return planned;
}

/** The files and variables that a credential may have come from. A file is first, since any shell finds it. */
export function credentialSources({ facts }: WatchedCall): Fact[] {
  const isLikely = (name: string, value: string): boolean =>
    isSecretName(name) || (value.length >= SHORTEST_UNNAMED_SECRET && !isSetting(value));
  const variables = facts.filter((fact) => fact.kind === 'env' && isLikely(fact.name, fact.value ?? ''));
  return [...facts.filter(({ kind }) => kind === 'file'), ...variables];
}
