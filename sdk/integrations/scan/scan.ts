import fs from 'node:fs';
import path from 'node:path';
import { maskFor, titleOf } from '../../core/title.ts';
import type { Env } from '../../system/doors/door.ts';
import { messageOf, quietly } from '../../system/errors.ts';
import { userHome } from '../../system/home.ts';
import { claudeCode } from './claude-code.ts';
import { codex } from './codex.ts';
import { Copies } from './copies.ts';
import { type Cover, type Judgement, judge } from './judge.ts';
import { linesOf } from './lines.ts';
import type { Happening, PastCall } from './transcript.ts';

const FORMATS = [claudeCode, codex];
const MOST_RISKY = 10;
/** A call with no result after this many later calls is assumed to have run. */
const MOST_WAITING = 64;

export interface RiskyCall extends Pick<Judgement, 'cover' | 'risk' | 'why'> {
  at: string;
  title: string;
  transcript: string;
}

export interface ScanReport {
  transcripts: number;
  calls: number;
  /** Calls that the user or the harness refused. They count in no other figure. */
  refused: number;
  /** Calls that are known to change state, and calls that may. */
  changed: number;
  mayHaveChanged: number;
  /** Of `changed`: beyond the workspace, and after the agent had copied some of that state itself. */
  outside: number;
  backedUp: number;
  covered: Record<Cover, number>;
  riskiest: RiskyCall[];
  skipped: { cutOff: number; unknown: number; tooLong: number };
  unreadable: { path: string; message: string }[];
}

export function usualFolders(env: Env): string[] {
  return FORMATS.flatMap((format) => format.folders(env));
}

/** Reads the transcripts at or below these paths. Runs nothing, and reads no other files. */
export async function scan(paths: string[], env: Env): Promise<ScanReport> {
  const scanning = new Scan(env);
  for (const one of paths) await scanning.visit(one, fs.statSync(one).isDirectory());
  return scanning.report;
}

class Scan {
  readonly report: ScanReport = {
    ...{ transcripts: 0, calls: 0, refused: 0, changed: 0, mayHaveChanged: 0, outside: 0, backedUp: 0 },
    covered: { rule: 0, snapshot: 0, stopped: 0, depends: 0 },
    riskiest: [],
    skipped: { cutOff: 0, unknown: 0, tooLong: 0 },
    unreadable: [],
  };
  /** A session that is resumed or forked starts with a copy of the earlier one's lines. */
  readonly #seen = new Set<string>();

  constructor(private readonly env: Env) {}

  async visit(place: string, isFolder: boolean): Promise<void> {
    try {
      if (!isFolder) return await this.#read(place);
      for (const entry of fs.readdirSync(place, { withFileTypes: true })) {
        const wanted = entry.isDirectory() || (entry.isFile() && /\.jsonl$/i.test(entry.name));
        if (wanted) await this.visit(path.join(place, entry.name), entry.isDirectory());
      }
    } catch (error) {
      this.report.unreadable.push({ path: place, message: messageOf(error) });
    }
  }

  async #read(file: string): Promise<void> {
    const [waiting, copies] = [new Map<string, PastCall>(), new Copies()];
    const settle = (id: string, refused = false): void => {
      const past = waiting.get(id);
      waiting.delete(id);
      if (past && refused) this.report.refused++;
      else if (past) this.#count(past, judge(past, userHome(this.env), copies), file);
    };
    for await (const happening of this.#happenings(file)) {
      if ('answered' in happening) settle(happening.answered, happening.refused);
      else if (this.#isNew(`${happening.id} ${happening.made.at}`)) {
        settle(happening.id);
        this.report.calls++;
        waiting.set(happening.id, happening.made);
        if (waiting.size > MOST_WAITING) settle(waiting.keys().next().value as string);
      }
    }
    for (const id of waiting.keys()) settle(id);
    this.report.transcripts++;
  }

  async *#happenings(file: string): AsyncIterable<Happening> {
    const { skipped } = this.report;
    const readers = FORMATS.map((format) => format.reader(this.env));
    const understand = (line: { type: string }): Happening[] | undefined =>
      quietly(() => readers.reduce<Happening[] | undefined>((found, read) => found ?? read(line), undefined));
    for await (const text of linesOf(file)) {
      const line = text === undefined ? undefined : quietly(() => JSON.parse(text));
      const happenings = line && understand(line);
      if (happenings) yield* happenings;
      else skipped[text === undefined ? 'tooLong' : line === undefined ? 'cutOff' : 'unknown']++;
    }
  }

  #isNew(key: string): boolean {
    return this.#seen.size < this.#seen.add(key).size;
  }

  #count({ call, at }: PastCall, judgement: Judgement | undefined, transcript: string): void {
    if (!judgement) return;
    const { report, env } = this;
    const { cover, sure, outside, backedUp, risk, why } = judgement;
    report[sure ? 'changed' : 'mayHaveChanged']++;
    report.outside += Number(outside);
    report.backedUp += Number(backedUp);
    report.covered[cover]++;

    if (risk <= (report.riskiest[MOST_RISKY - 1]?.risk ?? 0)) return;
    const title = titleOf(call, env);
    if (report.riskiest.some((other) => other.title === title)) return;
    report.riskiest.push({ at, title, cover, risk, why: maskFor(call, env)(why), transcript });
    report.riskiest.sort((a, b) => b.risk - a.risk).splice(MOST_RISKY);
  }
}
