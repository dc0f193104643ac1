import fs from 'node:fs';
import path from 'node:path';
import type { SavedStep } from '../../../shared/format/record.ts';
import type { AfterFields } from '../../../shared/protocol/backups/backup.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { ifPresent, listFolder, makePrivateFolder, readDisposable, writeWhole } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import { hasEnded } from '../../system/processes.ts';
import type { LocalVault } from '../../vault/local-vault.ts';
import { Segment } from '../../vault/spool/segment.ts';
import { SegmentWriter } from '../../vault/spool/segment-writer.ts';

/** How long a call that has not reported back is assumed to be running. It may have been denied instead. */
export const PRESUMED_RUNNING_MILLISECONDS = 15 * 60_000;
const FORGOTTEN_MILLISECONDS = 86_400_000;
const NAME = /^(?<started>\d+)\.(?<ended>\d+|open)\.(?<key>[\w-]+)\.(?<backup>\w+)\.json$/;

/** A call that has been backed up, and is waiting for the read after it. */
export interface OpenCall {
  backup: string;
  key: string;
  started: number;
  /** When the call's backup was complete. */
  saved: number;
  session?: string;
  agent?: string;
  background?: boolean;
  /** The hook asked about the call, or denied it. */
  stopped?: boolean;
  /** Unsaved state that the call is known to destroy, and whose loss could not be detected afterwards. */
  unsaved?: string[];
  /** The call does something that no backup can undo. */
  irreversible?: boolean;
  /** A provisional after record, read when the call seemed to be over. Used unless the call still reports back. */
  presumed?: AfterFields;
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

/** The calls in flight on this machine, shared by all processes. A lost entry costs only that call's after record. */
export class Calls {
  readonly #folder: string;

  constructor(vault: LocalVault) {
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

  /** Ends and returns the newest open call with this key. If an event is duplicated, only one copy gets the call. */
  take(key: string): OpenCall | undefined {
    const listed = this.#newestOpen(key);
    if (listed === undefined) return undefined;
    const ended = this.#file(listed, String(Date.now()));
    return ifPresent(() => {
      fs.renameSync(listed.file, ended);
      return readDisposable<OpenCall>(ended);
    });
  }

  /** Ends this call, whose steps may have grown since it was opened. */
  end(call: OpenCall): void {
    writeWhole(this.#file(call, String(Date.now())), JSON.stringify(call), { durable: false });
    fs.rmSync(this.#file(call, 'open'), { force: true });
  }

  /** Drops a call whose backup has been replaced by another. */
  forget(call: OpenCall): void {
    for (const { file, backup } of this.#list()) if (backup === call.backup) fs.rmSync(file, { force: true });
    fs.rmSync(this.#nodesFile(call.backup), { force: true });
  }

  /** Marks an ended call as running in the background, since the state that it named may change for a while yet. */
  linger(call: OpenCall): void {
    const until = String(Date.now() + PRESUMED_RUNNING_MILLISECONDS);
    writeWhole(this.#file(call, until), JSON.stringify({ ...call, background: true }), { durable: false });
  }

  /** The calls that have not reported back, oldest first. */
  unanswered(): OpenCall[] {
    return this.#list().flatMap(({ file, ended }) => (ended === undefined && readDisposable<OpenCall>(file)) || []);
  }

  /** Does nothing if the call has reported back meanwhile. */
  presumeOver(call: OpenCall, presumed: AfterFields): void {
    if (fs.existsSync(this.#file(call, 'open'))) this.open({ ...call, presumed });
  }

  /** Ends a call as of the time when it was presumed to be over. Returns whether it was still open. */
  confirmOver(call: OpenCall): boolean {
    const ended = this.#file(call, String(endOf(call)));
    return ifPresent(() => fs.renameSync(this.#file(call, 'open'), ended) ?? true) ?? false;
  }

  /** The other calls that ran at some time since this one started. */
  concurrentWith(call: OpenCall): OpenCall[] {
    return this.#list()
      .filter(({ backup, ended }) => backup !== call.backup && (ended === undefined || ended > call.started))
      .flatMap(({ file, ended }) => {
        const other = readDisposable<OpenCall>(file);
        return other && (ended ?? endOf(other)) > call.started ? [other] : [];
      });
  }

  /** Drops a finished call's nodes, and every record that no open call can have overlapped. */
  tidy(finished: string): void {
    const all = this.#list();
    const waiting = all.filter(({ backup }) => backup !== finished && fs.existsSync(this.#nodesFile(backup)));
    const oldest = Math.max(Date.now() - FORGOTTEN_MILLISECONDS, waiting[0]?.started ?? Date.now());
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

/** When a call that has not reported back is taken to have ended. */
function endOf({ started, presumed, pid }: OpenCall): number {
  if (presumed) return Date.parse(presumed.capturedAt);
  return pid !== undefined && hasEnded(pid) ? started : started + PRESUMED_RUNNING_MILLISECONDS;
}
