import type { Call, Tools } from './types.ts';

/** A call in the planner's terms. */
export function understand(call: Call, input: unknown, tools: Tools = {}): Call {
  const described = Object.hasOwn(tools, call.tool) ? tools[call.tool] : undefined;
  const effect = typeof described === 'function' ? described(input) : described;
  if (effect === undefined) return call;
  if (Array.isArray(effect) && effect.length > 0 && effect.every((path) => typeof path === 'string')) {
    return { ...call, tool: 'edit', input: { paths: effect, recursive: true } };
  }
  if (effect === 'read-only' || Object(effect).length === 0) return { ...call, tool: 'read' };
  const { command, cwd } = Object(effect);
  if (typeof command !== 'string') {
    throw new TypeError(`tools.${call.tool} must give 'read-only', { command } or a list of paths, and no promise.`);
  }
  return {
    ...call,
    tool: 'shell',
    input: { command },
    cwd: cwd?.startsWith('/') ? cwd : `${call.cwd ?? '.'}/${cwd ?? '.'}`,
  };
}
