import fs from 'node:fs';
import { withoutMark } from '../../../shared/format/text.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { commandLine } from '../../../shared/shell/quote.ts';
import { isRefusable, mayFollowRefusal, provesRun } from '../../core/approval/events.ts';
import { noteRun } from '../../core/approval/ran.ts';
import type { Caller } from '../../core/context.ts';
import { meansSameInBash } from '../../core/facts/agent-shell.ts';
import type { Engine } from '../../core/protect/engine.ts';
import type { Env } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { beat } from '../../system/heartbeat.ts';
import { ownFolder } from '../../system/home.ts';
import { Memo } from '../../system/memo.ts';
import { system } from '../../system/os/index.ts';
import type { Self } from '../../system/processes.ts';
import { withOwnStartup } from '../../system/watch/startup.ts';
import { Sightings } from '../mcp/sightings.ts';
import { runsInPowerShell } from './dialect/tools.ts';
import {
  type Decision,
  type Harness,
  type HookEvent,
  type HookReply,
  type HookRequest,
  STATUS_LINE,
} from './harness.ts';
import { answerTo, typedArguments } from './inside/command.ts';
import type { StatusLine } from './inside/status-line.ts';
import { inItsFolder } from './persistent-shell.ts';
import { HARNESSES } from './registry.ts';
import { hasWayIn, openWayIn } from './way-in.ts';

const PASS: Decision = { action: 'pass' };

export function loadHarness(name: string): Promise<Harness> {
  const load = Object.hasOwn(HARNESSES, name.toLowerCase()) ? HARNESSES[name.toLowerCase()] : undefined;
  if (load) return load();
  throw new InvalidInput(`There is no harness "${name}". These are known: ${Object.keys(HARNESSES).join(', ')}.`);
}

/** Answers hook events, in the resident process or, when that cannot be reached, in the hook's own. */
export class Hooks {
  /** Where each session was first seen, for harnesses that do not say where the agent started. */
  readonly #roots = new Memo<string>();
  #statusLine: Promise<StatusLine> | undefined;

  constructor(
    private readonly engine: Engine,
    /** Absent in a user's own program, where no call is rewritten and no installed hook has fired. */
    private readonly self?: Self,
  ) {}

  /** Never throws, and never exits with 2, which some harnesses take for a refusal. */
  async handle({ harness: name, event: text, env: given, cwd }: HookRequest): Promise<HookReply> {
    try {
      const env = withOwnStartup(given);
      const payload = parseJson(text);
      if (name === STATUS_LINE) {
        this.#statusLine ??= import('./inside/status-line.ts').then(({ StatusLine }) => new StatusLine(this.engine));
        return { stdout: await (await this.#statusLine).for(payload, env), stderr: '', status: 0 };
      }
      const named = await loadHarness(name);
      const harness = await loadHarness(named.sender?.(payload) ?? name);
      const event = harness.parse(payload, env);
      const opened = openWayIn(harness, event, env);
      if (opened) return opened;
      const decision = await this.#decide(harness, event, payload, env, cwd).catch(
        // Warn of an internal error only before a call, since it leaves that call unprotected.
        (error): Decision => (event.type === 'before' ? { action: 'warn', message: messageOf(error) } : PASS),
      );
      if (this.self) beat(ownFolder(env), harness.name);
      return harness.reply(decision, payload);
    } catch (error) {
      return { stdout: '', stderr: `unregret: ${messageOf(error)}\n`, status: 1 };
    }
  }

  async #decide(harness: Harness, event: HookEvent, payload: unknown, env: Env, cwd: string): Promise<Decision> {
    if (event.type === 'before') {
      const call = event.shell ? await inItsFolder(event, env) : event.call;
      const caller = {
        env,
        cwd: call.cwd,
        root: event.root ?? this.#rootOf(call),
        refusable: isRefusable(payload, env),
      };
      const command = harness.canRewrite ? await this.#rewritten(caller, call) : undefined;
      if (command) return { action: 'rewrite', command };
      const options = {
        serial: harness.serial,
        wayIn: !runsInPowerShell(call) && hasWayIn(harness, env, call.cwd) ? ('shell' as const) : undefined,
      };
      const { action, message = '' } = await this.engine.before(caller, call, options);
      if (call.tool === 'mcp' && action !== 'deny') new Sightings(env).note(call);
      const denied = action === 'deny' || (action === 'ask' && !harness.canAsk);
      if (denied) await this.engine.refused(caller, call).catch(() => {});
      return action === 'pass' ? PASS : { action: denied ? 'deny' : action, message };
    }
    if (event.type === 'prompt' && this.self && harness.slash) {
      const caller = { env, cwd: event.cwd ?? cwd };
      const typed = typedArguments(harness.slash, event.text, payload, caller);
      if (typed !== undefined) {
        const lost = await this.engine.interrupted(caller, event.session).catch(() => undefined);
        const text = await answerTo(this.self, caller, event.session, harness.slash, typed);
        return { action: 'answer', message: lost ? `${lost}\n${text}` : text };
      }
    }
    // The call may have just deleted unregret's folder, including its own record.
    if (!fs.existsSync(ownFolder(env))) return PASS;
    if (event.type === 'after') {
      if (event.call.tool === 'mcp') new Sightings(env).forget(event.call);
      if (provesRun(harness.name, payload)) await noteRun(event.call, env).catch(() => {});
      const call = event.shell ? await inItsFolder(event, env) : event.call;
      const report = { lasted: event.lasted, mayBeRefused: mayFollowRefusal(harness.name, payload) };
      const { message } = await this.engine.after({ env, cwd: event.call.cwd }, call, report);
      if (message) return { action: 'warn', message };
    }
    if (event.type === 'prompt') {
      // A session's first call may name another folder to work in, but its first prompt cannot.
      if (event.cwd) this.#rootOf({ harness: harness.name, session: event.session, cwd: event.cwd });
      const { briefing, message } = await this.engine.prompted(
        { env, cwd: event.cwd ?? cwd },
        event.session,
        event.text,
        harness.name,
      );
      if (briefing) return { action: 'brief', message: briefing, warning: message };
      if (message) return { action: 'warn', message };
    }
    return PASS;
  }

  /** Tier 1, for a user who opted in: an `rm` that a rename can stand in for is handed to `unregret run`. */
  async #rewritten(caller: Caller, call: ToolCall): Promise<string | undefined> {
    const { tool, input, session } = call;
    const command = String(input.command);
    if (!this.self || tool !== 'shell' || !/^\s*rm\s/.test(command) || !meansSameInBash(call, caller.env))
      return undefined;
    const context = await this.engine.context(caller).catch(() => undefined);
    if (
      !context?.settings.rewrite ||
      !(await (await import('../../core/rewrite/removal.ts')).renamable(context, command))
    )
      return undefined;
    return commandLine([...this.self, 'run', ...(session ? [`--session=${session}`] : []), '--', command]);
  }

  #rootOf({ harness, session, cwd }: Pick<ToolCall, 'harness' | 'session' | 'cwd'>): string {
    if (session === undefined) return cwd;
    const root = this.#roots.get(`${harness} ${session}`) ?? cwd;
    this.#roots.set(`${harness} ${session}`, root);
    return root;
  }
}

/** The fields in which harnesses name a folder, at the top of an event. A tool's own arguments stay as they are. */
function withOwnFolders(key: string, value: unknown): unknown {
  if (key !== '' || typeof value !== 'object' || value === null) return value;
  const own = (folder: unknown): unknown =>
    Array.isArray(folder) ? folder.map(own) : typeof folder === 'string' ? system.fromNative(folder) : folder;
  const isFolder = /^(?:cwd|root|directory|working_dir|workspace_(?:roots|cwd))$/;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name, isFolder.test(name) ? own(field) : field]),
  );
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(withoutMark(text), system.name === 'win32' ? withOwnFolders : undefined);
  } catch {
    // Don't use the parser's message: it would quote the event, which may hold a secret.
    throw new InvalidInput(
      `The hook's event is ${text.trim() ? 'not valid JSON' : 'empty'}. It takes one JSON object on standard input.`,
    );
  }
}
