import type { Password, Reference } from '../protocol/servers/reference.ts';

/** A server that a capture connects to. */
export interface Server {
  host: string;
  /** Absent for the protocol's usual port. */
  port?: string | number;
  /** The URL schemes by which a call may name it. */
  schemes: RegExp;
}

/**
 * What capturing a target contacts, reads and sends. A step that the client's built-in rules did not plan is run only if
 * the call is seen to use all of this.
 */
export interface Footprint {
  /** The part of the target that says where and as whom. If the client's own plan has the same, nothing else is checked. */
  way: unknown;
  /** The way holds what the fields below cannot tell, such as a program, a proxy or a file of settings. */
  intricate?: boolean;
  /** Variables that the target pins. Each must be as the agent has it; `null` is one that is not set. */
  variables?: Readonly<Record<string, string | null>>;
  servers?: Server[];
  /** Words that the call must hold. They are all that ties a step to the call where a client finds its own server. */
  names?: string[];
  /** The state is this user's own on this machine, in these paths or in none. */
  paths?: string[];
  secrets?: (string | Reference)[];
}

/** By the `kind` of a step. Each throws for a malformed target, and returns the reason if no call justifies one. */
export type Footprints = Readonly<Record<string, (target: unknown) => Footprint | string>>;

export function secretsOf({ password, login }: Pick<Password, 'password' | 'login'>): (string | Reference)[] {
  return [password, login].filter((secret) => secret !== undefined);
}

export function webServer(url: string): Server {
  const { hostname, port, protocol } = new URL(url);
  return protocol === 'https:'
    ? { host: hostname, port: port || 443, schemes: /^https$/ }
    : { host: hostname, port: port || 80, schemes: /^http$/ };
}

export function given(...words: (string | undefined)[]): string[] {
  return words.filter((word) => word !== undefined);
}

/** Whether an object sets anything but these keys. */
export function hasOthers(fields: object = {}, ...keys: string[]): boolean {
  return Object.entries(fields).some(([key, value]) => value !== undefined && !keys.includes(key));
}
