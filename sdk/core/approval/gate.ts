import { hostIn } from '../../../shared/doors/engine.ts';
import { isLoopback } from '../../../shared/privacy/hosts.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { expand } from '../../../shared/protocol/planning/words.ts';
import type { Approval } from '../../kinds/driver.ts';
import type { Env } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import { keyOf } from '../capture/calls.ts';
import { Ledger } from './ledger.ts';
import { loginWordOf } from './logins.ts';
import { downloadsOf, hostsInStep, hostsOnHop, type Route } from './route.ts';
import { standingWords, variableSets } from './standing.ts';
import { credentialsIn, secretsAmong, wordsOf } from './words.ts';

/** What the gate needs to know of a call's context. */
interface Surroundings {
  account: { ownFolder: string };
  env: Env;
  cwd: string;
  workspace: { root: string };
  refusable?: boolean;
}

/**
 * Keeps the capture of one step from sending its credentials to a host that they have not been allowed to reach, while
 * the call may still be refused. For a call that is approved, it notes where they go.
 */
export class Gate implements Approval {
  readonly #ledger: Ledger;
  #found: { sets: Env[]; known: string[]; words: string[] } | undefined;

  constructor(
    private readonly context: Surroundings,
    private readonly call: ToolCall,
    private readonly step: Route,
  ) {
    this.#ledger = new Ledger(context.account.ownFolder);
  }

  get pending(): string | undefined {
    if (!this.context.refusable) return undefined;
    return this.call.tool === 'shell'
      ? 'Run it as `unregret run -- COMMAND`, which is approved first and then saved'
      : 'Once such a call has been allowed to run, later ones are saved';
  }

  admit(host: string, ...secrets: string[]): void {
    const { kind, door = [] } = this.step;
    // A bare name inside a container is one of its neighbours.
    if (door.at(-1)?.via === 'container' && !/[.:]|^(?:\d|0x)/i.test(host)) return;
    this.#admit(host, kind, secrets);
  }

  /** Admits the hosts that can be told from the step alone. A driver admits those that it finds. */
  admitRoute(): void {
    for (const hop of this.step.door ?? []) {
      for (const host of hostsOnHop(hop, () => this.#credentials.known)) this.#admit(host, hop.via, []);
    }
    for (const host of hostsInStep(this.step, this.context.env)) this.admit(host);
    for (const url of downloadsOf(this.step)) {
      new Gate(this.context, this.call, { kind: 'http', target: { url } }).admit(hostIn(url));
    }
  }

  #admit(name: string, kind: string, secrets: readonly string[]): void {
    const host = name.toLowerCase();
    if (isLoopback(host)) return;
    const { sets, words: own } = this.#credentials;
    const credentials = [...own, ...secrets.flatMap(wordsOf)];
    if (credentials.length === 0 && this.#isAnonymous(kind)) return;
    const words = [loginWordOf(kind), ...credentials];
    if (this.pending === undefined) {
      noting(() => this.#ledger.allow(host, words));
      return;
    }
    const standing = standingWords(host, this.context.env, sets);
    const others = words.filter((word) => !standing.has(word));
    if (others.length === 0 || this.#ledger.allows(host, others)) return;
    noting(() => this.#ledger.request(keyOf(this.call), host, words));
    const why = `the call is not approved yet, and its credentials have not been allowed to reach ${name} before`;
    throw new GapError('unapproved', `${why}. ${this.pending}`);
  }

  /** A request is anonymous if it has no login, and no data from a variable, a file or another command. */
  #isAnonymous(kind: string): boolean {
    const brings = /[$`]|netrc|negotiate|xargs/.test(JSON.stringify([this.call.input, this.step.target]));
    return loginWordOf(kind) === loginWordOf('http') && !brings;
  }

  /** Computed lazily: a call that stays on this machine never needs the credentials. */
  get #credentials(): { sets: Env[]; known: string[]; words: string[] } {
    if (this.#found) return this.#found;
    const { env, cwd, workspace } = this.context;
    const { kind, target, door } = this.step;
    const sets = variableSets(env, [cwd, workspace.root]);
    const known = sets.flatMap(secretsAmong);
    const sent = kind === 'command' ? { command: expand(target.command as string[], env).join(' ') } : target;
    this.#found = { sets, known, words: credentialsIn([sent, door], env, known) };
    return this.#found;
  }
}

/** Ignores a failed ledger write, so a full disk causes no gap. A later capture then just waits for approval. */
function noting(write: () => void): void {
  try {
    write();
  } catch {}
}
