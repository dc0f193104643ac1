import { canonicalJson } from '../format/json.ts';
import type { Footprint, Server } from '../kinds/footprint.ts';
import { footprintOf } from '../kinds/registry.ts';
import { isLoopback } from '../privacy/hosts.ts';
import { decoded } from '../protocol/address.ts';
import { DEFAULT_POLICY } from '../protocol/backups/policy.ts';
import type { ToolCall } from '../protocol/planning/call.ts';
import type { Fact } from '../protocol/planning/fact.ts';
import type { Step } from '../protocol/planning/step.ts';
import { expand, type Variables } from '../protocol/planning/words.ts';
import type { Reference } from '../protocol/servers/reference.ts';
import { textOf } from '../shell/arg.ts';
import { Inquiry } from '../shell/inquiry.ts';
import { collapse, pathFrom } from '../shell/paths.ts';
import { SHELL } from '../tools/rulebook.ts';
import { expandedText, settingsOf, variablesOf } from './call-variables.ts';
import { plan } from './plan.ts';

const HOST = String.raw`(\[[\da-f:]+\]|[a-z\d][\w.-]*)`;
const IN_URL = new RegExp(
  String.raw`\b([a-z][a-z\d+]{0,31})://(?:[^\s/?#'"]{0,999}@)?${HOST}(?::(\d+))?(?![\w.:@-])[^\s'"]*`,
  'gi',
);
const WITH_PORT = new RegExp(String.raw`(?<![^\s'"=])${HOST}:(\d{2,5})(?![^\s'"/])`, 'gi');
const AFTER_OPTION = new RegExp(
  String.raw`(?:(?<!\S)(?:-h|--(?:host|hostname|server))[\s=]|HOST=|\bhost=)['"]?${HOST}(?![^\s'"])`,
  'gi',
);
const WEB_PORTS: Record<string, string> = { http: '80', https: '443' };
const SEPARATORS = /[\s'"`=;&|<>()]+/;
const INNER_SEPARATORS = /[:/@?,]+/;
const AUTH_SCHEME = /^(?:bearer|basic|token)$/i;

/** A server that a text names. `spelled` is all of its URL, which may hold a password. */
interface Named {
  scheme?: string;
  host: string;
  port?: string;
  spelled: string;
}

/**
 * The doors, servers and credentials that a call is seen to use: those in its words and in the scripts that it runs, those
 * in the variables named after its program, and those of the steps that the built-in rules gave for it.
 */
export class CallUse {
  readonly #doors: Set<string>;
  readonly #ways: Set<string>;
  readonly #text: string;
  readonly #words: Set<string>;
  readonly #variables: Set<string>;
  readonly #servers: Named[];
  /** The variables named after the call's program, and the servers in them. */
  readonly #settings: { variables: Map<string, string>; servers: Named[] };

  constructor(
    private readonly call: ToolCall,
    private readonly env: Variables,
    facts: readonly Fact[],
  ) {
    const builtIn = plan({ call, facts: [...facts] }, DEFAULT_POLICY);
    const steps = builtIn.status === 'ready' ? builtIn.steps : [];
    const shell = call.tool === 'shell';
    const runs = shell ? SHELL.analyse(String(call.input.command), call.cwd, new Inquiry(facts)).runs : [];
    this.#doors = new Set([[], ...[...runs, ...steps].map(({ door = [] }) => door)].map(canonicalJson));
    this.#ways = new Set(steps.flatMap((step) => wayOf(step, footprintOf(step)) ?? []));

    const lines = runs.map(({ program, args }) => [program, ...args.map((arg) => textOf(arg) ?? '')].join(' '));
    this.#text = [expandedText(call, env), ...lines].join('\n');
    this.#variables = new Set(variablesOf(call));
    this.#servers = serversIn(this.#text);

    const isSetting = settingsOf(runs.map(({ program }) => program));
    const settings = Object.entries(env).flatMap(([name, value]) =>
      value && isSetting(name) ? [[name, value] as const] : [],
    );
    const assignments = settings.map((pair) => pair.join('=')).join('\n');
    this.#settings = { variables: new Map(settings), servers: serversIn(assignments) };

    const words = [...new Set(`${this.#text}\n${assignments}`.split(SEPARATORS))].filter(Boolean);
    const paths = expand(words, env).map((word) => collapse(pathFrom(call.cwd, word)));
    const parts = words.flatMap((word) => [...word.split(':'), ...word.split(INNER_SEPARATORS)]).map(decoded);
    this.#words = new Set([...words, ...parts, ...paths, call.cwd]);
  }

  hasDoor({ door = [] }: Step): boolean {
    return this.#doors.has(canonicalJson(door));
  }

  /** Why a typed step reaches further than the call, if it does. `refusePath` judges the files that it reads. */
  refuse(step: Step, refusePath: (path: string) => string | undefined): string | undefined {
    const footprint = footprintOf(step);
    if (typeof footprint === 'string') return footprint;
    if (this.#ways.has(wayOf(step, footprint) ?? '')) return undefined;
    const { intricate, variables = {}, servers = [], names = [], paths, secrets = [] } = footprint;
    if (intricate || Object.entries(variables).some(([name, value]) => value !== (this.env[name] ?? null)))
      return 'it connects with settings that the call is not seen to use';
    const named = [...this.#servers, ...this.#settings.servers];
    if (!servers.every((server) => named.some((one) => this.#isSame(one, server))))
      return 'it contacts a host that the call does not';
    if (!names.every((name) => name !== '' && this.#words.has(name)) || (servers.length + names.length === 0 && !paths))
      return 'it names a user or a resource that the call does not';
    if (!secrets.every((secret) => this.#maySend(secret, servers)))
      return 'it sends a credential that the call is not seen to send to this host';
    return paths?.map((path) => (path.startsWith('/') ? refusePath(path) : 'a path in it is relative')).find(Boolean);
  }

  #isSame({ scheme, host, port }: Named, server: Server): boolean {
    if (plainHost(host) !== plainHost(server.host)) return false;
    if (scheme !== undefined && !server.schemes.test(scheme)) return false;
    const wanted = server.port?.toString();
    if (port !== undefined) return port === wanted;
    const isUsual =
      wanted === undefined || wanted === WEB_PORTS.https || (isLoopback(host) && wanted === WEB_PORTS.http);
    return isUsual || (scheme === undefined && this.#words.has(wanted));
  }

  #maySend(secret: string | Reference, servers: readonly Server[]): boolean {
    const { variables, servers: configured } = this.#settings;
    const isAt = (one: Named): boolean => servers.every((server) => this.#isSame(one, server));
    // With two hosts, there is no way to tell which one a secret is meant for, unless it stands in that one's URL.
    const goesWith = (named: Named[], value: string): boolean =>
      servers.length > 0 &&
      named.some(isAt) &&
      (new Set(named.map(({ host, port }) => `${plainHost(host)} ${port}`)).size === 1 ||
        (value !== '' && named.some((one) => isAt(one) && decoded(one.spelled).includes(decoded(value)))));

    if (typeof secret === 'string') {
      const words = secret.split(/[\s:]+/).filter((word) => word !== '' && !AUTH_SCHEME.test(word));
      const isIn = (text: string): boolean =>
        words.every((word) => text.includes(word) || decoded(text).includes(word));
      return (
        (isIn(this.#text) && goesWith(this.#servers, secret)) ||
        (isIn([...variables.values()].join('\n')) && goesWith(configured, secret))
      );
    }
    if (!('variable' in secret) || secret.file !== undefined) {
      const file = secret.file as string;
      return file !== this.call.cwd && this.#words.has(file) && goesWith(this.#servers, '');
    }
    const value = (Object.hasOwn(this.env, secret.variable) && this.env[secret.variable]) || '';
    const isCalls = this.#variables.has(secret.variable) || (value !== '' && this.#text.includes(value));
    return (
      (isCalls && goesWith(this.#servers, value)) || (variables.has(secret.variable) && goesWith(configured, value))
    );
  }
}

function wayOf({ kind, door = [] }: Step, footprint: Footprint | string): string | undefined {
  return typeof footprint === 'string' ? undefined : canonicalJson([kind, door, footprint.way]);
}

function serversIn(text: string): Named[] {
  const urls = Array.from(text.matchAll(IN_URL), ([spelled, written = '', host = '', port]) => {
    const scheme = written.toLowerCase();
    return { scheme, host, port: port ?? WEB_PORTS[scheme], spelled };
  });
  const bare = [WITH_PORT, AFTER_OPTION].flatMap((form) =>
    Array.from(text.matchAll(form), ([spelled, host = '', port]) => ({ host, port, spelled })),
  );
  return [...urls, ...bare];
}

function plainHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$/g, '');
}
