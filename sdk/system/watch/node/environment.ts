/** Keeps the probe in a child or a worker that is given an environment of its own. */

export type Variables = Record<string, string | undefined>;

/** Holds, as JSON, the values that the program gave. The child's probe puts them back, so that it sees no change. */
const GIVEN = 'UNREGRET_WATCH_GIVEN';
const PRELOAD = `--require ${JSON.stringify(__filename)}`;
const PRELOADED = /--require[ =](?:"[^"]*|\S*)[\\/]watch[\\/]+node\.cjs"? ?/;

/** Takes the watch's variables from the environment, and then leaves that as the parent meant it. */
export function takeVariables(env: Variables): Variables {
  const { UNREGRET_WATCH, UNREGRET_WATCH_KERNEL, [GIVEN]: given = '{}' } = env;
  delete env[GIVEN];
  for (const [name, value] of Object.entries<string | null>(JSON.parse(given))) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
  return { UNREGRET_WATCH, ...(UNREGRET_WATCH_KERNEL && { UNREGRET_WATCH_KERNEL }) };
}

/** The environment with which Node loads the probe. `undefined` if this one does, or belongs to another watch. */
export function withProbe(env: Variables, watch: Variables): Variables | undefined {
  const { NODE_OPTIONS = '', UNREGRET_WATCH } = env;
  const loads = PRELOADED.test(NODE_OPTIONS);
  if (UNREGRET_WATCH && (loads || UNREGRET_WATCH !== watch.UNREGRET_WATCH)) return undefined;
  const added = { ...watch, NODE_OPTIONS: loads ? NODE_OPTIONS : `${PRELOAD} ${NODE_OPTIONS}` };
  const given = Object.fromEntries(Object.keys(added).map((name) => [name, env[name] ?? null]));
  return { ...env, ...added, [GIVEN]: JSON.stringify(given) };
}

export function withoutProbe(env: Variables): Variables {
  return { ...env, NODE_OPTIONS: env.NODE_OPTIONS?.replace(PRELOADED, '') || undefined };
}
