import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { addCheckpoint } from '../../../../../sdk/core/history/checkpoints.ts';
import type { Engine } from '../../../../../sdk/core/protect/engine.ts';
import { NotFound } from '../../../../../sdk/core/undo/history.ts';
import type { UndoReport } from '../../../../../sdk/core/undo/report.ts';
import { type RewindOptions, redo, rewind } from '../../../../../sdk/core/undo/rewind.ts';
import { type UndoOptions, undo } from '../../../../../sdk/core/undo/undo.ts';
import type { ToolCall } from '../../../../../shared/protocol/planning/call.ts';
import { seeded } from '../../../../support/random.ts';
import { LARGE, Ledger, leadsBack, type Version, wasRemovedBy } from './ledger.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const EVENTS = 14;

type Fate = 'normal' | 'refused' | 'lost post' | 'background';

interface Call {
  id: string;
  call: ToolCall;
  fate: Fate;
  /** The files that its backup covers. */
  covers: string[];
  named: boolean;
  /** Nothing has told the product yet that it is over. */
  open: boolean;
  /** The files that it destroyed while they were too large for its snapshot. */
  unsaved: Set<string>;
  large: string[];
}

interface Agent {
  session: string;
  serial: boolean;
  running?: Call;
}

/** One random history of two agents and a person in one repository, with every undo, rewind and redo checked against the truth. */
export class History {
  readonly log: string[] = [];
  readonly counts = { undos: 0, written: 0, losses: 0 };
  readonly #random;
  readonly #ledger: Ledger;
  readonly #caller;
  readonly #agents: Agent[];
  readonly #calls: Call[] = [];
  readonly #undos: string[] = [];
  readonly #checkpoints: string[] = [];

  constructor(
    private readonly engine: Engine,
    env: Record<string, string>,
    seed: number,
  ) {
    const cwd = path.join(env.HOME as string, `history-${seed}`);
    fs.mkdirSync(`${cwd}/.git`, { recursive: true });
    this.#random = seeded(seed);
    this.#caller = { env, cwd };
    this.#ledger = new Ledger(cwd, NAMES);
    this.#agents = [true, false].map((serial) => ({ session: `${serial ? 'serial' : 'parallel'}-${seed}`, serial }));
    for (const name of NAMES.slice(1))
      this.#ledger.write(name, this.#random.chance(0.1) ? 'large' : 'small', 'person', []);
  }

  async play(): Promise<void> {
    const { pick, below } = this.#random;
    for (let event = 0; event < EVENTS; event++) {
      if (event % 5 === 0) await this.#checkpoint(`event ${event}`);
      const [agent, roll] = [pick(this.#agents), below(20)];
      if (agent.running && roll < 14) await this.#finish(agent);
      else if (roll < 9) await this.#start(agent);
      else if (roll < 11) await this.#prompt(agent);
      else if (roll < 12) this.#backgroundWork();
      else if (roll < 16) this.#write('person', pick(NAMES));
      else await this.#undo();
    }
    for (const agent of this.#agents) if (agent.running) await this.#finish(agent);
    await this.#undo();
    // The next history starts with no call in flight.
    for (const agent of this.#agents) await this.#prompt(agent);
  }

  async #start(agent: Agent): Promise<void> {
    const { pick, chance } = this.#random;
    const fate = pick<Fate>(['normal', 'normal', 'normal', 'normal', 'refused', 'lost post', 'background']);
    const named = chance(0.5);
    const covers = named ? [...new Set([pick(NAMES), pick(NAMES)])] : NAMES;
    const call: ToolCall = {
      ...(named ? { tool: 'edit', input: { paths: covers } } : { tool: 'unknown', input: {} }),
      ...{
        cwd: this.#caller.cwd,
        session: agent.session,
        id: `${this.#calls.length}`,
        background: fate === 'background',
      },
    };
    const { id = '', action } = await this.engine.before(this.#caller, call, { serial: agent.serial });
    expect(['pass', 'warn']).toContain(action);
    if (agent.serial) this.#close(agent);
    const large = named ? [] : NAMES.filter((name) => this.#ledger.current(name).content?.length === LARGE);
    agent.running = { id, call, fate, covers, named, open: true, unsaved: new Set(), large };
    this.#calls.push(agent.running);
    this.log.push(`${agent.session} starts ${id}: ${fate}, ${named ? `names ${covers}` : 'opaque'}`);
    if (chance(0.3)) this.#work(agent.running);
    if (chance(0.6)) await this.#finish(agent);
  }

  async #finish(agent: Agent): Promise<void> {
    const running = agent.running as Call;
    agent.running = undefined;
    if (running.fate !== 'background' || this.#random.chance(0.5)) this.#work(running);
    if (running.fate === 'refused' || running.fate === 'lost post') return;
    const { message = '' } = await this.engine.after(this.#caller, running.call);
    running.open = false;
    this.log.push(`${running.id} reports back. ${message}`);
    for (const name of running.unsaved) expect(message, 'the hook names a loss').toContain(`/${name} `);
  }

  async #prompt(agent: Agent): Promise<void> {
    if (agent.running) return;
    this.log.push(`${agent.session} gets a prompt`);
    await this.engine.prompted(this.#caller, agent.session, 'Go on.');
    this.#close(agent);
  }

  async #checkpoint(name: string): Promise<void> {
    this.log.push(`checkpoint ${name}`);
    await addCheckpoint(await this.engine.context(this.#caller), name);
    this.#checkpoints.push(name);
  }

  #close({ session }: Agent): void {
    for (const one of this.#calls) if (one.call.session === session) one.open = false;
  }

  #backgroundWork(): void {
    const jobs = this.#calls.filter(({ fate }) => fate === 'background');
    if (jobs.length > 0) this.#work(this.#random.pick(jobs));
  }

  #work(call: Call): void {
    if (call.fate === 'refused') return;
    const name = this.#random.pick(call.covers);
    const { content, within } = this.#ledger.current(name);
    this.#write(call.id, name);
    const asFound = call.large.includes(name) && content?.length === LARGE && !within.includes(call.id);
    if (call.open && asFound) call.unsaved.add(name);
  }

  #write(author: string, name: string): void {
    const how = this.#random.pick(['small', 'small', 'small', 'small', 'small', 'remove', 'remove', 'large'] as const);
    this.log.push(`${author} writes ${name}: ${how}`);
    this.#ledger.write(name, how, author, this.#openAt(name));
  }

  #openAt(name: string): string[] {
    return this.#calls.filter(({ open, covers }) => open && covers.includes(name)).map(({ id }) => id);
  }

  async #undo(): Promise<void> {
    const { pick, below } = this.#random;
    const roll = below(20);
    const ids = roll < 2 ? this.#undos : this.#calls.map(({ id }) => id);
    const { session } = pick(this.#agents);
    const moments = [...ids, ...this.#checkpoints];
    const [command, which]: [typeof undo | typeof rewind, UndoOptions & RewindOptions] =
      roll < 10
        ? [undo, roll < 4 && ids.length > 0 ? { id: pick(ids) } : roll < 7 ? { session } : {}]
        : roll < 17
          ? [rewind, { to: roll < 15 ? pick(moments) : undefined, session: roll % 3 === 0 ? session : undefined }]
          : [redo, {}];
    const context = await this.engine.context(this.#caller);
    const report = await command(context, { ...which, yes: true }).catch((error) => {
      if (!(error instanceof NotFound)) throw error;
      this.log.push(`undo by ${command.name} ${JSON.stringify(which)}: ${error.message}`);
    });
    if (!report) return;
    const taken = report.backups.map(({ id }) => id);
    const endings = report.items.map(({ label, status, note }) => `${path.basename(label)} ${status} ${note ?? ''}`);
    this.log.push(
      `undo by ${command.name} ${JSON.stringify(which)} is ${report.undo}, and takes ${taken}: ${endings.join('; ')}`,
    );
    this.#undos.push(report.undo as string);
    this.counts.undos++;

    const changed = this.#ledger.catchUp(report.undo as string, (name) => this.#openAt(name));
    for (const [name, replaced] of changed) {
      const mayGo = (version: Version) => this.#mayGo(version, taken);
      // Bringing back what is missing overwrites nothing, whatever was there before it went.
      const mayReturn = (version: Version) => mayGo(version) || wasRemovedBy(version, taken);
      const harmless = leadsBack(replaced, this.#ledger.current(name).content, mayGo, mayReturn);
      expect(harmless, `undo changed ${name}, which the call did not`).toBe(true);
      this.counts.written++;
    }
    this.#checkNothingIsLeftUnsaid(report, taken);
    const names = report.items.flatMap(({ noun, key }) => (noun ? key : []));
    expect(names, 'each item is reported once').toEqual([...new Set(names)]);
    if (command === undo && which.id === undefined && which.session === undefined) this.#checkChoice(report);
  }

  /** Whether an undo of these calls may take a version back. */
  #mayGo({ author, content, within }: Version, taken: string[]): boolean {
    if (taken.includes(author)) return true;
    const byCall = this.#calls.find(({ id }) => id === author);
    const isRecorded = byCall ? byCall.fate === 'normal' && byCall.named && !byCall.open : author !== 'person';
    return this.#calls.some(({ id, fate, open, named }) => {
      if (!taken.includes(id)) return false;
      // A file comes back in doubt: if it went while the call was open, or a background call named it and no other did.
      if (content === undefined && (within.includes(id) || (fate === 'background' && named && !isRecorded)))
        return true;
      // Nothing tells a call's writes from those that a person or a background job makes while it runs.
      const unrecorded = author === 'person' || byCall?.fate === 'background';
      // A call that names a file is believed over a snapshot that runs beside it.
      const outranked = named && byCall?.named === false;
      return within.includes(id) && !open && (fate === 'normal' || fate === 'background') && (unrecorded || outranked);
    });
  }

  #checkNothingIsLeftUnsaid({ items, ok }: UndoReport, taken: string[]): void {
    const statusesOf = (name: string): string[] =>
      items.filter(({ label }) => path.basename(label) === name).map(({ status }) => status);
    for (const call of this.#calls.filter(({ id }) => taken.includes(id))) {
      for (const name of call.unsaved) {
        expect(statusesOf(name), `undo names the loss of ${name}`).toContain('lost');
        expect(ok).toBe(false);
        this.counts.losses++;
      }
      for (const name of NAMES) {
        const { author, previous, content } = this.#ledger.current(name);
        const stands = author === call.id && previous?.content !== undefined && !previous.within.includes(call.id);
        const cancelsOut = leadsBack(previous, content, (version) => this.#mayGo(version, taken));
        if (!stands || call.fate === 'background' || cancelsOut) continue;
        expect(
          statusesOf(name).filter((status) => status !== 'exact'),
          `undo says that ${name} is not back`,
        ).not.toEqual([]);
      }
    }
  }

  /** A bare undo may not go past a call that reported back alone with its work still standing, or one with a loss. */
  #checkChoice({ backups: [chosen] }: UndoReport): void {
    for (const call of this.#calls.filter(
      ({ id, fate, open }) => id > (chosen?.id ?? '') && fate === 'normal' && !open,
    )) {
      if (this.log.some((line) => line.startsWith('undo') && line.includes(call.id))) continue;
      const stands = NAMES.map((name) => this.#ledger.current(name)).some(
        ({ author, within, previous }) =>
          author === call.id &&
          within.length === 1 &&
          !previous?.within.includes(call.id) &&
          previous?.content !== undefined,
      );
      expect(stands || call.unsaved.size > 0, `undo passed over ${call.id}`).toBe(false);
    }
  }
}
