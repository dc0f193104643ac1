import type { Channel } from './channel.ts';
import { real } from './disk.ts';
import { type Variables, withoutProbe, withProbe } from './environment.ts';
import { hook, type Members, prototypeOf, whenBound, whenLoaded } from './hooks.ts';
import { restrictsPermissions } from './permission.ts';

const NODE = /(?:^|[\\/])node(?:js)?(?:\.exe)?$/;

interface Spawn {
  file: string;
  args: string[];
  cwd?: string;
  envPairs: string[];
}

/** Reports each program that is started. `watch` has the watch's variables, and `own` is this thread's environment. */
export function watchChildren(channel: Channel, watch: Variables, own: Variables): void {
  /** Gives the environment to start the program with, if that differs. */
  function starting({ file, args, cwd, envPairs }: Spawn): string[] | undefined {
    const env: Variables = Object.fromEntries(envPairs.map((pair) => pair.split(/(?<=.)=(.*)/s, 2)));
    if (!watch.UNREGRET_WATCH_KERNEL)
      channel.hold({ does: 'run', argv: [file, ...args.slice(1)], cwd: real(cwd || '.'), env: env as never });
    const isNode = file === process.execPath || NODE.test(file);
    const [restricted, completed] = [
      restrictsPermissions([...args, env.NODE_OPTIONS].join(' ')),
      withProbe(env, watch),
    ];
    // Only a probe can hide what was added. Another program may start a runtime that is then not probed.
    if (!watch.UNREGRET_WATCH_KERNEL && (restricted || (completed && !isNode))) channel.note({ native: true });
    const next = restricted ? withoutProbe(env) : isNode && completed;
    if (!next) return undefined;
    return Object.entries(next).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  }

  function before(args: unknown[]): void {
    // Node 24 came to pass the options one by one.
    if (typeof args[0] === 'string') {
      const [file, argv, cwd, envPairs] = args as [string, string[], string, string[]];
      args[3] = starting({ file, args: argv, cwd, envPairs }) ?? envPairs;
    } else {
      const envPairs = starting(args[0] as Spawn);
      if (envPairs) args[0] = { ...(args[0] as Spawn), envPairs };
    }
  }

  whenBound('process_wrap', (members) =>
    hook(prototypeOf(members, 'Process'), 'spawn', {
      before,
      // `spawn` throws when the system refuses it with EPERM, too.
      refused(error, _, child) {
        (child as { close(): void }).close();
        throw error;
      },
    }),
  );
  whenBound('spawn_sync', (members) => hook(members, 'spawn', { before, refused: failedSpawn }));

  whenLoaded('worker_threads', (members) =>
    hook(members, 'Worker', {
      before(args) {
        const options = (args[1] ?? {}) as Members;
        const given = options.env ?? own;
        const env = typeof given === 'object' && withProbe(given as Variables, watch);
        if (env) args[1] = Object.create(options, { env: { value: env } });
      },
    }),
  );
}

/** What the binding gives if a program cannot start. Node makes an error of its number, and that gets the message. */
function failedSpawn({ errno, message }: NodeJS.ErrnoException): Members {
  return {
    get error() {
      return errno;
    },
    set error(made: unknown) {
      const value = Object.assign(made as Error, { message, stack: `Error: ${message}` });
      Object.defineProperty(this, 'error', { value, writable: true });
    },
    status: null,
    signal: null,
    output: null,
    pid: 0,
  };
}
