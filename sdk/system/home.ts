import os from 'node:os';
import path from 'node:path';
import { InvalidInput } from '../../shared/protocol/parse.ts';
import type { Env } from './doors/door.ts';
import { system } from './os/index.ts';

export function userHome(env: Env): string {
  return env.HOME || system.fromNative(os.userInfo().homedir);
}

/** unregret's own folder: configuration and keys, `spool/`, `cache/`, and in local mode `service/`. */
export function ownFolder(env: Env): string {
  if (env.UNREGRET_HOME) return path.resolve(expandHome(env.UNREGRET_HOME, env));
  const state = env.XDG_STATE_HOME?.startsWith('/')
    ? env.XDG_STATE_HOME
    : path.join(system.settingsHome(env) || userHome(env), '.local/state');
  return path.join(state, 'unregret');
}

export function expandHome(text: string, env: Env): string {
  return text === '~' || system.fromNative(text).startsWith('~/') ? userHome(env) + text.slice(1) : text;
}

export function inHome(env: Env, relative: string): string {
  const home = system.settingsHome(env);
  if (!home) throw new InvalidInput("HOME is not set, so the agent's settings cannot be found. Set it and try again.");
  return path.join(home, relative);
}
