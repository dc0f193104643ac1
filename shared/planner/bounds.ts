import type { CallBounds } from '../kinds/kind.ts';
import { KINDS } from '../kinds/registry.ts';
import { PLACEHOLDER, Redactor } from '../privacy/redact.ts';
import type { ToolCall } from '../protocol/planning/call.ts';
import type { Fact } from '../protocol/planning/fact.ts';
import type { Step } from '../protocol/planning/step.ts';
import { expand, originOf, type Variables, variablesIn } from '../protocol/planning/words.ts';
import { collapse, pathFrom } from '../shell/paths.ts';
import { commandLine } from '../shell/quote.ts';
import { holdsCredentials, isCredential } from '../tools/credential-files.ts';
import { READER_NAMES, type Reach, reachOf } from '../tools/read-only/reach.ts';
import { CallUse } from './call-use.ts';
import { expandedText, variablesOf } from './call-variables.ts';
import { classify } from './classify.ts';

const URLS = /https?:\/\/[^\s'"`<>|;&()\\]+/gi;
const HOST_AND_PORT = /^(?:[a-z][a-z\d.-]*|\d+(?:\.\d+){3}):\d{2,5}(?=\/|$)/i;
const KERNEL = /^\/(?:dev|proc|sys)(?:\/|$)/;

/** What a client knows, and the service does not. */
export interface Machine {
  /** The redactor that hid this call's secrets. */
  redactor: Redactor;
  /** Where a path leads, through its links. */
  physical(path: string): string;
  /** Why this path or host is out of bounds, whatever the call names. */
  objectToPath(path: string): string | undefined;
  objectToHost(host: string): string | undefined;
}

/** A command's reach, or why it may not run at all. `argv` is expanded. */
export function provenReach(argv: readonly string[]): Reach | string {
  if (classify(commandLine(argv)) !== 'read-only') return 'it is not provably read-only';
  const plain = `plain forms of ${READER_NAMES.join(', ')}`;
  return reachOf(argv) ?? `its words do not show all that it reads or contacts; only ${plain} do`;
}

/**
 * Limits a probe or step to what the call itself names. Each method returns the reason for a refusal, which holds none
 * of the command's text, or `undefined`. The client's check is final; the service checks first, so that the model can
 * retry, and for callers that run steps without the SDK.
 */
export class Bounds implements CallBounds {
  readonly #variables: Set<string>;
  /** The call with the values of its variables. */
  readonly #text: string;
  readonly #paths: Set<string>;
  readonly #origins: Set<string>;
  readonly #redactor: Redactor;
  #seen: CallUse | undefined;

  constructor(
    private readonly call: ToolCall,
    private readonly env: Variables,
    private readonly facts: readonly Fact[] = [],
    private readonly machine?: Machine,
  ) {
    this.#variables = new Set(variablesOf(call));
    this.#text = expandedText(call, env);
    this.#redactor = machine?.redactor ?? new Redactor(env);
    const words = expand([...new Set(this.#text.split(/[\s'"`=;&|<>()]+/))].filter(Boolean), env);
    this.#paths = new Set(words.map((word) => collapse(pathFrom(call.cwd, word))));
    const bare = words.flatMap((word) => HOST_AND_PORT.exec(word) ?? []);
    const urls = [...(this.#text.match(URLS) ?? []), ...bare.flatMap((host) => [`http://${host}`, `https://${host}`])];
    this.#origins = new Set(urls.flatMap((url) => originOf(url) ?? []));
  }

  refuseProbe(argv: readonly string[]): string | undefined {
    const reach = provenReach(expand(argv, this.env));
    if (typeof reach === 'string') return reach;
    return (
      this.#refuseSending(argv, reach.urls) ??
      first(reach.paths, (path) => this.refusePath(path, false)) ??
      first(reach.urls, (url) => this.machine?.objectToHost(new URL(url).hostname))
    );
  }

  /** For a step that the client's own built-in rules did not plan. */
  refuseStep(step: Step): string | undefined {
    if (step.door?.length && !this.#use.hasDoor(step))
      return 'it goes through sudo, ssh or a container that the call does not';
    const own = KINDS.find(({ bounded }) => bounded?.kind === step.kind)?.bounded;
    if (own) return own.refuse(step, this);
    return this.#use.refuse(step, (path) => this.refusePath(path, true) ?? this.refusePath(path, false));
  }

  names(text: string): boolean {
    return this.#text.includes(text);
  }

  /** Created lazily: it reads the whole call again. */
  get #use(): CallUse {
    this.#seen ??= new CallUse(this.call, this.env, this.facts);
    return this.#seen;
  }

  refuseCommands(command: readonly string[], restore: readonly string[]): string | undefined {
    const relative = reachOf(expand(command, this.env))?.paths.some((path) => !path.startsWith('/'));
    const restoring = this.#refuseSending(restore, expand(restore, this.env).join(' ').match(URLS) ?? []);
    return (
      this.refuseProbe(command) ??
      (relative ? 'it names a file by a relative path' : undefined) ??
      (restoring && `its restore command is out of bounds: ${restoring}`)
    );
  }

  #refuseSending(argv: readonly string[], urls: readonly string[]): string | undefined {
    const unnamed = variablesIn(argv).some((name) => name !== 'HOME' && !this.#variables.has(name));
    if (unnamed) return 'it uses a variable that the call does not';
    if (urls.some((url) => !this.#origins.has(originOf(url) ?? ''))) return 'it contacts a host that the call does not';
    const secrets = this.secretsIn(argv);
    if (secrets.some((secret) => !this.#text.includes(secret))) return "it holds a secret that is not the call's";
    // With two hosts, there is no way to tell which one a secret is meant for.
    const hosts = new Set([...this.#origins].map((origin) => origin.replace(/^\w+/, '')));
    const sure = urls.length > 0 && hosts.size === 1;
    return secrets.length > 0 && !sure ? "it takes a secret elsewhere than to the call's one host" : undefined;
  }

  /** The secrets in a command, both as written (a revealed placeholder) and expanded (a variable that holds one). */
  secretsIn(argv: readonly string[]): string[] {
    const hidden = this.#redactor.hide([...argv, ...expand(argv, this.env)]).join('\n');
    return Array.from(new Set(hidden.match(PLACEHOLDER)), (placeholder) => String(this.#redactor.reveal(placeholder)));
  }

  /** `whole` is for a path that is saved with all below it, and otherwise a command reads it. */
  refusePath(written: string, whole: boolean): string | undefined {
    const { call, env, machine } = this;
    const spelled = collapse(pathFrom(call.cwd, written));
    // `..` after a link leads elsewhere than its text says.
    const real = machine?.physical(pathFrom(call.cwd, written)) ?? spelled;
    if (KERNEL.test(spelled) || KERNEL.test(real)) return 'it reads a device, or the state of a process';
    const named = this.#paths.has(spelled) && (machine?.physical(spelled) ?? spelled) === real;
    const sensitive = [spelled, real].some((path) => isCredential(path) || (whole && holdsCredentials(path, env.HOME)));
    if (sensitive && !named) return 'it reads credentials that the call does not name';
    return whole ? undefined : (machine?.objectToPath(spelled) ?? machine?.objectToPath(real));
  }
}

function first<T>(all: readonly T[], refuse: (one: T) => string | undefined): string | undefined {
  return all.map(refuse).find(Boolean);
}
