import { hostsOf, isOwnServer } from '../../shared/doors/hops.ts';
import type { Capture } from '../../shared/format/record.ts';
import { isNeverHost } from '../../shared/privacy/hosts.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import { physical } from '../system/disk/paths.ts';
import { neverCaptured } from './common/omissions.ts';
import { textsIn } from './common/screens.ts';
import type { Limits, Screen } from './driver.ts';
import { DRIVERS } from './registry.ts';

/** What `neverCapture` patterns forbid in a capture that was made without them. */
export async function screenFor(
  { kind, target, door = [] }: Step,
  capture: Capture,
  { never, home: ownHome }: Pick<Limits, 'never' | 'home'>,
): Promise<Screen> {
  const driver = Object.hasOwn(DRIVERS, kind) ? await DRIVERS[kind]?.() : undefined;
  const scope = (capture.scope ?? {}) as { home?: string; connection?: unknown };
  const hops = door.filter((hop) => !isOwnServer(hop)).flatMap(hostsOf);
  const servers = driver?.hosts?.(scope) ?? textsIn(scope.connection ?? scope).flatMap(possibleHosts);
  const host = [...new Set([...hops, ...servers])].find((name) => isNeverHost(never.hosts, name));
  if (host) return () => ({ name: `what is on ${host}` });

  const isLocal = door.every(({ via }) => via === 'sudo');
  const home = scope.home || ownHome;
  const paths = neverCaptured({ never, home, ownFolder: '' }, home, isLocal ? physical : (path) => path);
  return driver?.screen?.(scope, { ...never, paths }, { target, bytes: capture.bytes }) ?? (() => undefined);
}

function possibleHosts(text: string): string[] {
  return [text, ...(text.match(/\[[\da-f:]+\]|[\w.-]+/gi) ?? [])];
}
