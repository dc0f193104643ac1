import fs from 'node:fs';
import path from 'node:path';
import type { SavedStep } from '../../shared/format/record.ts';
import type { ToolCall } from '../../shared/protocol/call.ts';
import { hasEnded, ifPresent, listFolder, makePrivateFolder, readDisposable, writeWhole } from '../account/disk.ts';
import { hashOf } from '../vault/primitives.ts';
import { Segment } from '../vault/segment.ts';
import { SegmentWriter } from '../vault/segment-writer.ts';
import type { Vault } from '../vault/vault.ts';

/** A call that has not reported back may have been denied. For this long it is taken to be running. */
export const PRESUMED_RUNNING_MILLISECONDS = 15 * 60_000;
const FORGOTTEN_MILLISECONDS = 86_400_000;
const NAME = /^(?<started>\d+)\.(?<ended>\d+|open)\.(?<key>[\w-]+)\.(?<backup>\w+)\.json$/;

/** A call that has been backed up, and is waiting for the read after it. */
export interface OpenCall {
  backup: string;
  key: string;
  started: number;
  session?: string;
  agent?: string;
  background?: boolean;
  /** The harness runs this agent's calls one at a time. */
  serial?: boolean;
  /** It goes ahead although it is known to destroy state that could not be saved, or cannot be undone. */
  warned?: boolean;
  /** The user has spoken since, so it is probably not running. It may still report back. */
  abandoned?: boolean;
  /** The process that makes the call, if that is one of ours: an undo's. */
  pid?: number;
  steps: SavedStep[];
  /** The backup mode wanted no backup. `claims` are the paths that will hold only the agent's work. */
  skipped?: { claims?: string[] };
  /** If the call changes the state of one of these steps, a rule may be learned from the subagent's plan. */
  lesson?: { continuation: string; steps: number[] };
}

interface Listed {
  file: string;
  key: string;
  backup: string;
  started: number;
  ended?: number;
}

/** Pairs the events of a call. The folder is left out, because a `cd` in the call moves it. */
export function keyOf({ harness, session, id, tool, input }: ToolCall): string {
  return hashOf(JSON.stringify([harness, session, id ?? [tool, input]])).slice(0, 22);
}

/** The calls in flight on this machine, shared by all processes. Losing one only loses its after record. */
export class Calls {
  readonly #folder: string;

  constructor(vault: Vault) {
    this.#folder = path.join(vault.spool.folder, 'calls');
  }

  nodeWriter(backup: string): SegmentWriter {
    makePrivateFolder(this.#folder);
    return new SegmentWriter(this.#nodesFile(backup));
  }

  nodes(backup: string): Segment {
    return new Segment(this.#nodesFile(backup));
  }

  open(call: OpenCall): void {
    writeWhole(this.#file(call, 'open'), JSON.stringify(call), { durable: false });
  }

  /** The newest open call with this key, which stays open. */
  find(key: string): OpenCall | undefined {
    const listed = this.#newestOpen(key);
    return listed && readDisposable<OpenCall>(listed.file);
  }

  /** Ends the newest open call with this key. Of a doubled event, only one copy gets it. */
  take(key: string): OpenCall | undefined {
    const listed = this.#newestOpen(key);
    if (listed === undefined) return undefined;
    const ended = this.#file(listed, String(Date.now()));
    return ifPresent(() => {
      fs.renameSync(listed.file, ended);
      return readDisposable<OpenCall>(ended);
    });
  }

  /** The other calls that ran at some time since this one started. */
  concurrentWith(call: OpenCall): OpenCall[] {
    const since = ({ started, ended = started + PRESUMED_RUNNING_MILLISECONDS }: Listed): boolean =>
      ended > call.started;
    return this.#list()
      .filter((listed) => listed.key !== call.key && since(listed))
      .flatMap((listed) => {
        const other = readDisposable<OpenCall>(listed.file);
        return other && (listed.ended !== undefined || !wasDenied(other, call)) ? [other] : [];
      });
  }

  abandon(session: string): void {
    for (const { file, ended } of this.#list()) {
      const call = ended === undefined ? readDisposable<OpenCall>(file) : undefined;
      if (call?.session === session && !call.abandoned) this.open({ ...call, abandoned: true });
    }
  }

  /** Drops a finished call's nodes, and every record that no open call can have overlapped. */
  tidy(finished: string): void {
    const all = this.#list();
    const waiting = all.filter(({ backup }) => backup !== finished && fs.existsSync(this.#nodesFile(backup)));
    const oldest = Math.max(Date.now() - FORGOTTEN_MILLISECONDS, waiting[0]?.started ?? Number.POSITIVE_INFINITY);
    fs.rmSync(this.#nodesFile(finished), { force: true });
    for (const { file, ended } of all) if (ended !== undefined && ended <= oldest) fs.rmSync(file, { force: true });
    for (const name of listFolder(this.#folder)) {
      const file = path.join(this.#folder, name);
      const modified = ifPresent(() => fs.statSync(file).mtimeMs) ?? Date.now();
      if (Date.now() - modified > FORGOTTEN_MILLISECONDS) fs.rmSync(file, { force: true });
    }
  }

  #newestOpen(key: string): Listed | undefined {
    return this.#list().findLast((call) => call.key === key && call.ended === undefined);
  }

  /** Oldest first. */
  #list(): Listed[] {
    return listFolder(this.#folder).flatMap((name) => {
      const { started, ended, key = '', backup = '' } = NAME.exec(name)?.groups ?? {};
      if (started === undefined) return [];
      const file = path.join(this.#folder, name);
      return [{ file, key, backup, started: Number(started), ended: ended === 'open' ? undefined : Number(ended) }];
    });
  }

  #file({ started, key, backup }: Omit<Listed, 'file'>, ended: string): string {
    return path.join(this.#folder, `${started}.${ended}.${key}.${backup}.json`);
  }

  #nodesFile(backup: string): string {
    return path.join(this.#folder, `${backup}.nodes`);
  }
}

/** Harnesses say nothing of a call that the user refused. What its agent did next gives it away. */
function wasDenied(unanswered: OpenCall, later: OpenCall): boolean {
  if (unanswered.background || unanswered.started > later.started) return false;
  if (unanswered.pid !== undefined) return hasEnded(unanswered.pid);
  const sameAgent = unanswered.session === later.session && unanswered.agent === later.agent;
  return unanswered.abandoned === true || (unanswered.serial === true && sameAgent);
}
