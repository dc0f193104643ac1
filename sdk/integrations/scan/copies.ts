import path from 'node:path';
import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { isLiteral } from '../../../shared/shell/arg.ts';
import type { Suspect } from '../../../shared/shell/findings.ts';
import { isWithin } from '../../system/disk/paths.ts';

/** The backups that an agent makes itself. A transcript shows that one was tried, and not that it was enough. */

/** Where the sources are among each program's operands. */
const COPIERS: Record<string, (operands: string[], args: string[]) => string[]> = {
  cp: (operands) => operands.slice(0, -1),
  rsync: (operands) => operands.slice(0, -1),
  scp: (operands) => operands.slice(0, -1),
  zip: (operands) => operands.slice(1),
  tar: (operands, [mode = '']) => (/^(?:-?[a-zA-Z]*c[a-zA-Z]*|--create)$/.test(mode) ? operands : []),
};

/** A command line that saves some state of a kind. */
const DUMPERS: Record<string, RegExp> = {
  sql: /^(?:pg_dump|pg_dumpall|mysqldump|mariadb-dump)\b|^sqlite3 .*(?:\.backup|\.dump|VACUUM INTO)/is,
  redis: /^(?:redis|valkey)-cli .*\b(?:rdb|bgsave|save|dump)\b/is,
  mongodb: /^mongo(?:dump|export)\b/,
  git: /^git (?:stash(?: push| save| -|$)|bundle create|(?:branch|tag) [^-])/,
  kubernetes: /^kubectl .*\bget\b.*(?:-o|--output)[ =]?(?:yaml|json)\b/,
  crontab: /^crontab -l\b/,
  packages: /^(?:pip3? freeze|conda (?:env export|list --export))\b/,
};

const MOST_PATHS = 1000;

/** A quick filter for commands that are worth analysing for copies. */
export const MAY_COPY =
  /\b(?:cp|rsync|scp|zip|tar|git|kubectl|crontab|freeze|conda|sqlite3|redis|valkey)\b|dump|export/;

/** What one session has copied so far. */
export class Copies {
  readonly #paths: string[] = [];
  readonly #kinds = new Set<string>();

  note({ program, args, cwd }: Suspect): void {
    const words = args.filter(isLiteral);
    const line = [program, ...words].join(' ');
    for (const [kind, dumps] of Object.entries(DUMPERS)) if (dumps.test(line)) this.#kinds.add(kind);
    const operands = words.filter((word) => !word.startsWith('-'));
    const sources = Object.hasOwn(COPIERS, program) ? COPIERS[program]?.(operands, words) : [];
    if (cwd) for (const source of sources?.slice(0, MOST_PATHS) ?? []) this.#paths.push(path.resolve(cwd, source));
    this.#paths.splice(0, this.#paths.length - MOST_PATHS);
  }

  /** Whether any of a step's state was copied. */
  touches({ kind, target }: Step): boolean {
    if (kind !== 'files') return this.#kinds.has(kind);
    const { paths } = FilesTarget.parse(target);
    return paths.some((one) => this.#paths.some((copied) => isWithin(one.path, copied)));
  }
}
