import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Caller } from '../core/context.ts';
import type { Protection } from '../core/protect/before.ts';
import type { Aftermath, CallOptions, Engine } from '../core/protect/engine.ts';
import type { Guarding } from '../core/protect/run.ts';
import type { Self } from '../system/processes.ts';
import type { Launch } from '../system/watch/environment.ts';
import { ask, askOrStart } from './connect.ts';

/**
 * Has the resident process guard a command of `unregret run`, so that its watch outlives that command, as a job may.
 * Whenever the resident process does not answer, this process's own engine does the work.
 */
export class RemoteGuard implements Guarding {
  #launch: Launch | undefined;
  #isRemote = false;

  constructor(
    private readonly self: Self,
    private readonly engine: Engine,
  ) {}

  async before(caller: Caller, call: ToolCall, options?: CallOptions): Promise<Protection> {
    const { env, cwd } = caller;
    const { protection, launch } = (await askOrStart(this.self, env, { type: 'before', env, cwd, call })) ?? {};
    [this.#isRemote, this.#launch] = [protection !== undefined, launch];
    return protection ?? this.engine.before(caller, call, options);
  }

  launchOf(call: ToolCall): Launch | undefined {
    return this.#isRemote ? this.#launch : this.engine.launchOf(call);
  }

  async after(caller: Caller, call: ToolCall): Promise<Aftermath> {
    return (await this.#tell('after', caller, call)) ?? this.engine.after(caller, call);
  }

  async refused(caller: Caller, call: ToolCall): Promise<void> {
    if (!(await this.#tell('refused', caller, call))) await this.engine.refused(caller, call);
  }

  async #tell(type: 'after' | 'refused', { env, cwd }: Caller, call: ToolCall): Promise<Aftermath | undefined> {
    return this.#isRemote ? (await ask(env, { type, env, cwd, call }).catch(() => undefined))?.aftermath : undefined;
  }
}
