import { quietly } from '../../errors.ts';

/**
 * How the probe gets between a program and Node. Hooks go on Node's native bindings where they can. Every form of an
 * API then passes through one hook, and the functions that a program sees, patches or mocks stay Node's own.
 */

export type Members = Record<PropertyKey, unknown>;
type Callable = (...args: unknown[]) => unknown;

/** Thrown by a hook to stop the operation. Any other error in a hook is the probe's own, and is swallowed. */
export class Refused extends Error {}

export interface Hook {
  /** May change `args`. */
  before?(args: unknown[], self: Members): void;
  after?(result: unknown, args: unknown[], self: Members): void;
  /** Gives the operation's result after a refusal. By default the error is thrown. */
  refused?(error: NodeJS.ErrnoException, args: unknown[], self: Members): unknown;
}

const internals = process as unknown as { binding(name: string): Members; moduleLoadList: string[] };
const { binding: nativeBinding, moduleLoadList } = internals;
const { _load: loadModule } = require('node:module') as { _load(name: string): Members };
const { apply, construct, set } = Reflect;
const { captureStackTrace } = Error;

let busy = false;

/** Runs the probe's own code, and gives the message of a refusal. Hooks are off meanwhile. */
export function safely(work: () => void): string | undefined {
  if (busy) return undefined;
  const { stackTraceLimit } = Error;
  busy = true;
  // The probe expects many errors, such as EAGAIN, and their stacks would be most of its cost.
  set(Error, 'stackTraceLimit', 0);
  try {
    work();
    return undefined;
  } catch (error) {
    return error instanceof Refused ? error.message : undefined;
  } finally {
    set(Error, 'stackTraceLimit', stackTraceLimit);
    busy = false;
  }
}

/** Replaces a function or a class by a proxy, which has the same name, length and properties. */
export function hook(holder: unknown, name: string, { before, after, refused }: Hook): void {
  const original = (holder as Members)[name];
  if (typeof original !== 'function') return;

  const isNative = String(original).endsWith('[native code] }');

  function trap(target: Callable, second: unknown, third: unknown): unknown {
    const constructs = !Array.isArray(third);
    const [self, args] = (constructs ? [undefined, second] : [second, third]) as [Members, unknown[]];
    const refusal = before && safely(() => before(args, self));
    try {
      if (refusal !== undefined) {
        const error = Object.assign(new Error(`EPERM: ${refusal}`), { errno: -1, code: 'EPERM' });
        captureStackTrace(error, trap);
        if (refused) return refused(error, args, self);
        throw error;
      }
      const result = constructs ? construct(target, args, third as Callable) : apply(target, self, args);
      if (after) safely(() => after(result, args, self));
      return result;
    } catch (error) {
      if (error instanceof Error) quietly(() => hideFrame(error, trap, isNative));
      // A crash quotes the line that threw, unless it has these words. A bundler would drop them from a comment.
      throw [error, 'node-do-not-add-exception-line'][0];
    }
  }

  const proxy = new Proxy(original as Callable, {
    apply: trap,
    construct: trap as ProxyHandler<Callable>['construct'],
  });
  (holder as Members)[name] = proxy;
  if (original.prototype?.constructor === original) set(original.prototype, 'constructor', proxy);
}

/** Gives an error the stack that it would have had without a hook. */
function hideFrame(error: Error, trap: (...args: never[]) => unknown, isOnTop: boolean): void {
  if (isOnTop) {
    captureStackTrace(error, trap);
    return;
  }
  const lines = String(error.stack).split('\n');
  const at = lines.findIndex((line) => line.includes(__filename));
  const below = { stack: '' };
  captureStackTrace(below, trap);
  if (at > 0)
    error.stack = [...lines.slice(0, at), ...below.stack.split('\n').slice(1)].slice(0, lines.length).join('\n');
}

export function binding(name: string): Members {
  // `--pending-deprecation` would warn of this call.
  const quiet = !('noDeprecation' in process) && set(process, 'noDeprecation', true);
  try {
    return nativeBinding(name);
  } finally {
    if (quiet) Reflect.deleteProperty(process, 'noDeprecation');
  }
}

export function prototypeOf(holder: Members, name: string): Members {
  return (holder[name] as { prototype: Members }).prototype;
}

/** A member under one of Node's private symbols. */
export function bySymbol(holder: object, description: string): Members | undefined {
  const symbol = Object.getOwnPropertySymbols(holder).find((each) => each.description === description);
  return symbol && (holder as Record<symbol, Members>)[symbol];
}

const awaited = new Map<unknown, (() => void)[]>();

/**
 * Loading a part of Node takes milliseconds, so each is hooked only if the program loads it. Node appends to
 * `moduleLoadList` at that moment, for `require` and `import` alike, and an append consults the list's prototype.
 */
function whenListed(entry: string, work: () => void): void {
  if (awaited.size === 0) {
    const appended: ProxyHandler<object> = {
      set(target, key, value, list) {
        const done = set(target, key, value, list);
        for (const each of awaited.get(value)?.splice(0) ?? []) quietly(each);
        return done;
      },
    };
    Object.setPrototypeOf(moduleLoadList, new Proxy(Object.create(Array.prototype), appended));
  }
  if (moduleLoadList.includes(entry)) quietly(work);
  else awaited.set(entry, [...(awaited.get(entry) ?? []), work]);
}

export function whenBound(name: string, work: (members: Members) => void): void {
  whenListed(`Internal Binding ${name}`, () => work(binding(name)));
}

export function whenLoaded(name: string, work: (members: Members) => void): void {
  whenListed(`NativeModule ${name}`, () => work(loadModule(`node:${name}`)));
}
