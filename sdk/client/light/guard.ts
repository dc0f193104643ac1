import { backupId, randomId } from '../../../shared/format/new-ids.ts';
import { describeLoss } from '../../../shared/format/shown.ts';
import { bulleted } from '../../../shared/lists.ts';
import { Redactor } from '../../../shared/privacy/redact.ts';
import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { commandLine, quote } from '../../../shared/shell/quote.ts';
import { type Saved, save, saveAfter } from './capture.ts';
import { backupsIn, load } from './history.ts';
import { bytesOf, Machine, messageOf, Unsaved } from './machine.ts';
import { type Place, placeOf, resolve } from './place.ts';
import { type CheckedPlan, planCall } from './planning.ts';
import { Service } from './service.ts';
import { Stopped } from './stopped.ts';
import { Store } from './store.ts';
import { understand } from './tools.ts';
import type {
  Aftermath,
  Call,
  Exec,
  Guard,
  GuardOptions,
  Listeners,
  Protection,
  RunOptions,
  RunResult,
  UndoOptions,
  UndoReport,
} from './types.ts';
import { undo } from './undo.ts';
import { hasCode, openVault } from './vault.ts';

/** A call between `before` and `after`. */
interface Open {
  key: string;
  saved?: Saved;
  rivals: Set<Open>;
}

const STRICTEST_FIRST = ['deny', 'ask', 'warn'] as const;
const POLICY_MILLISECONDS = 60_000;
/** A call that has not reported back after this many others was not made. */
const MOST_OPEN = 32;
const SHORTEST_KEY = 32;

/** Protects an agent's calls by what the service plans. It has no planner and no drivers of its own. */
export class LightGuard implements Guard {
  readonly #options: GuardOptions;
  readonly #service: Service;
  readonly #machine: Machine;
  readonly #open: Open[] = [];
  #store: Promise<Store> | undefined;
  #policy: Policy | undefined;
  /** When a plan last brought the policy. */
  #policyTime = 0;
  #start: Place | undefined;
  #lastTime = 0;

  constructor(options: GuardOptions & { exec: Exec }) {
    const { key } = options;
    if (key !== undefined && key.length < SHORTEST_KEY) {
      throw new TypeError('The key is too short. Make one with: openssl rand -base64 32');
    }
    this.#options = options;
    this.#service = new Service(options);
    this.#machine = new Machine(options.exec);
  }

  before(call: Call): Promise<Protection> {
    return this.#before(call, call.input);
  }

  after(call: Call): Promise<Aftermath> {
    return this.#after(call, call.input);
  }

  async #before(given: Call, input: unknown): Promise<Protection> {
    const understood = understand(given, input, this.#options.tools);
    if (understood.tool === 'read') return { action: 'pass', verdict: 'read-only', coverage: 'full', gaps: [] };
    const open: Open = { key: keyOf(given), rivals: new Set(this.#open) };
    for (const other of this.#open) other.rivals.add(open);
    if (this.#open.push(open) > MOST_OPEN) this.#open.shift();

    const [signal, end] = this.#deadline();
    let plan: CheckedPlan | undefined;
    try {
      const place = await this.#place();
      const call = { session: this.#options.session, ...understood, cwd: resolve(place.cwd, understood.cwd) };
      const isKnown = Date.now() - this.#policyTime < POLICY_MILLISECONDS;
      const known = (isKnown && this.#policy) || (await this.#service.call('GET /policy', undefined, signal));
      this.#policy = known;
      const protect = (this.#options.protect ?? []).map((path) => resolve(place.cwd, path, place.env.HOME));
      plan = await planCall(this.#service, call, known, {
        ...place,
        cwd: call.cwd,
        protect,
        machine: this.#machine,
        signal,
      });
      const { verdict, steps, gaps, policy } = plan;
      [this.#policy, this.#policyTime] = [policy, Date.now()];
      if (steps.length + gaps.length === 0) return { action: 'pass', verdict, coverage: 'full', gaps };

      const text = call.tool === 'shell' ? String(call.input.command) : `${given.tool} ${JSON.stringify(call.input)}`;
      const redactor = new Redactor(place.env);
      const saved = await this.#storing((store) =>
        save(store, this.#machine, {
          id: this.#newId(),
          call,
          text: redactor.mask(text).trim(),
          workspace: place.root,
          steps: steps.map((step) => ({ step })),
          gaps,
          never: policy.privacy.neverCapture,
          stops: (found) => !/pass|warn/.test(this.#decide(found).action),
          signal,
        }),
      );
      open.saved = saved;
      const shown = saved.gaps.map((gap) => ({ ...gap, message: redactor.mask(gap.message) }));
      return { ...this.#decide(shown), verdict, id: saved.record.id, coverage: saved.record.coverage, gaps: shown };
    } catch (error) {
      // With no plan, nothing tells that the call is harmless.
      const blocking = plan?.steps.some(({ precaution }) => !precaution) ?? true;
      const message = `nothing was saved: ${messageOf(error)}`;
      const gaps = [
        ...(plan?.gaps ?? []),
        { code: error instanceof Unsaved ? error.code : 'unreachable', message, blocking } as const,
      ];
      const decision = this.#decide(gaps);
      const warning = decision.action === 'pass' && ({ action: 'warn', message: `unregret: ${message}` } as const);
      return { ...decision, ...warning, verdict: plan?.verdict ?? 'opaque', coverage: 'none', gaps };
    } finally {
      end();
    }
  }

  async #after(given: Call, input: unknown): Promise<Aftermath> {
    const understood = understand(given, input, this.#options.tools);
    if (understood.tool === 'read') return {};
    const open = this.#open.findLast(({ key }) => key === keyOf(given));
    const [signal, end] = this.#deadline();
    try {
      const saved = open ? open.saved : await this.#unanswered(understood);
      if (!saved) return {};
      const rivals = [...(open?.rivals ?? [])].flatMap((rival) => rival.saved ?? []);
      const { changed, lost } = await saveAfter(await this.#opened(), this.#machine, saved, {
        rivals,
        signal,
      });
      const seen = lost.filter(({ event }) => event !== 'unsaved').map(describeLoss);
      const intro = 'unregret had not saved the following, so undo cannot take back what happened during this call:';
      return { changed, ...(seen.length > 0 && { message: bulleted(intro, seen) }) };
    } finally {
      end();
      this.#close(open);
    }
  }

  run(command: string | readonly string[], { cwd, session, ...listeners }: RunOptions = {}): Promise<RunResult> {
    const line = typeof command === 'string' ? command : commandLine(command);
    const call = { tool: 'shell', input: { command: line }, id: randomId(), cwd, ...(session && { session }) };
    return this.#guarded(call, call.input, listeners, async (protection) => {
      const place = this.#start ?? (await this.#place());
      const script = `cd ${quote(resolve(place.cwd, cwd))} && exec ${place.shell} -c ${quote(line)}`;
      const { stdout, stderr, status } = await this.#machine.exec(script, {});
      const [output, errors, code] = await Promise.all([bytesOf(stdout), bytesOf(stderr), status]);
      const decoder = new TextDecoder();
      return { status: code, stdout: decoder.decode(output), stderr: decoder.decode(errors), protection };
    });
  }

  wrap<Args extends unknown[], Result>(
    name: string,
    tool: (...args: Args) => Result,
    listeners: Listeners = {},
  ): (...args: Args) => Promise<Awaited<Result>> {
    return async (...args): Promise<Awaited<Result>> => {
      const [first] = args;
      const input =
        typeof first === 'object' && first !== null && !Array.isArray(first) ? { ...first } : { input: first };
      return await this.#guarded({ tool: name, input, id: randomId() }, first, listeners, async () => tool(...args));
    };
  }

  async undo(which: string | UndoOptions = {}): Promise<UndoReport> {
    const options = typeof which === 'string' ? { id: which } : which;
    const { root, cwd, env } = this.#start ?? (await this.#place());
    const only = options.only?.map((one) => (one.includes('://') ? one : resolve(cwd, one, env.HOME)));
    const never = (await this.#service.call('GET /policy')).privacy.neverCapture;
    return this.#storing((store) =>
      undo({ store, machine: this.#machine, workspace: root, never, newId: this.#newId }, { ...options, only }),
    );
  }

  async flush(): Promise<void> {}

  async close(): Promise<void> {}

  async #guarded<Result>(
    call: Call,
    input: unknown,
    listeners: Listeners,
    make: (protection: Protection) => Promise<Result>,
  ): Promise<Result> {
    const { confirm, onProtected, onLost = console.warn } = { ...this.#options, ...listeners };
    const protection = await this.#before(call, input);
    const { action, message } = protection;
    try {
      if (action === 'deny' || (action === 'ask' && !(await confirm?.(protection)))) throw new Stopped(protection);
      onProtected?.(protection);
    } catch (error) {
      this.#close(this.#open.findLast(({ key }) => key === keyOf(call)));
      throw error;
    }
    if (action === 'warn') onLost(message as string);
    try {
      return await make(protection);
    } finally {
      // The call's own result matters more than an error here, and undo is safe without an after record.
      const { message: lost } = await this.#after(call, input).catch((error) => ({
        message: `unregret could not record what this call changed: ${messageOf(error)}`,
      }));
      if (lost) onLost(lost);
    }
  }

  #decide(gaps: Gap[]): Pick<Protection, 'action' | 'message'> {
    const blocking = gaps.flatMap((gap) => (gap.blocking ? gap.message : []));
    if (blocking.length === 0) return { action: 'pass' };
    const action = STRICTEST_FIRST.find((one) => one === this.#policy?.onGap || one === this.#options.onGap) ?? 'ask';
    const intro = 'unregret could not back up all that this call would change, so it could not be fully undone:';
    return { action, message: bulleted(intro, blocking) };
  }

  /** The variables are read for each call. The folder and the workspace are those of the first. */
  async #place(): Promise<Place> {
    const now = await placeOf(this.#machine, this.#options.cwd, this.#start);
    this.#start ??= now;
    return now;
  }

  /** The newest backup of this call that has no after record, for a `before` that ran in another process. */
  async #unanswered({ id, input, session = this.#options.session }: Call): Promise<Saved | undefined> {
    const store = await this.#opened();
    const since = new Date(Date.now() - 3_600_000).toISOString();
    for await (const backup of backupsIn(store, { session, since })) {
      const loaded = backup.after ? undefined : await load(store, backup);
      if (loaded && loaded.call.id === id && JSON.stringify(loaded.call.input) === JSON.stringify(input)) return loaded;
    }
    return undefined;
  }

  #opened(): Promise<Store> {
    this.#store ??= openVault(this.#service, this.#machine, this.#options).then(
      (vault) => new Store(this.#service, vault),
      (error) => {
        this.#store = undefined;
        throw error;
      },
    );
    return this.#store;
  }

  /** Starts again once if the vault, or a pack that this guard remembers, was purged. */
  async #storing<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
    try {
      return await work(await this.#opened());
    } catch (error) {
      if (!hasCode(error, 'vault-purged', 'unknown-vault', 'lease-expired')) throw error;
      this.#store = undefined;
      return work(await this.#opened());
    }
  }

  #close(open: Open | undefined): void {
    const at = this.#open.indexOf(open as Open);
    if (at >= 0) this.#open.splice(at, 1);
    open?.rivals.clear();
  }

  /** `AbortSignal.timeout` would keep Deno running until it fires. */
  #deadline(): [signal: AbortSignal, end: () => void] {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), (this.#options.deadlineSeconds ?? 240) * 1000);
    return [late.signal, () => clearTimeout(timer)];
  }

  /** Ids keep the order of the calls, also where the clock stands still, as in a Worker. */
  readonly #newId = (): string => {
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    return backupId(this.#lastTime);
  };
}

function keyOf({ id, tool, input, cwd }: Call): string {
  return id ?? JSON.stringify([tool, input, cwd]);
}
