import fs from 'node:fs';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { files } from '../../kinds/files/index.ts';
import { child, isWithin, namesIn, native, physical } from '../../system/disk/paths.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import { type Context, doorFor, limitsFor } from '../context.ts';
import { Source } from './source.ts';
import { withinBudget } from './step.ts';

/** Limit on entries visited to size what is left out, so that sizing doesn't dominate the survey's time. */
const MOST_ENTRIES_SIZED = 300_000;

export interface Survey {
  covered: { path: string; items: number; bytes: number }[];
  /** `bytes` is absent where it could not be told. */
  leftOut: { path: string; code: Gap['code']; message: string; bytes?: number }[];
  /** Symbolic links, which are saved without what they lead to. */
  links: string[];
}

/** What a snapshot of the standing set would hold now, and what it would leave out. It reads no content. */
export async function surveyStandingSet(context: Context): Promise<Survey> {
  const { workspace, settings, account } = context;
  const roots = [workspace.root, ...workspace.protect].map((path) => physical(path));
  const target = {
    paths: roots.map((path, at) => ({ path, recursive: true, standing: at === 0 ? 'workspace' : 'protected' })),
  };
  const step = {
    kind: 'files',
    target,
    tier: 3,
    reason: 'the workspace and the protected paths',
    precaution: true,
  } as const;
  const door = doorFor(context, step);
  const source = new Source(
    files,
    await files.resolve(target, door, limitsFor(context, step)),
    door,
    account.vault.stamps,
  );

  const survey: Survey = { covered: roots.map((path) => ({ path, items: 0, bytes: 0 })), leftOut: [], links: [] };
  const allowance = { entries: MOST_ENTRIES_SIZED };
  const listed = new Set<Gap>();
  let used = 0;
  for await (const found of source.items()) {
    const item = withinBudget(found, used, settings.snapshot.megabytes * MEGABYTE, source);
    if ('gap' in item) {
      const [path, { code, message }] = [item.key.replace(/\/$/, ''), item.gap];
      // List each gap once, under its first path.
      if (listed.has(item.gap)) continue;
      listed.add(item.gap);
      survey.leftOut.push({ path, code, message, bytes: sizeOf(path, allowance) });
      continue;
    }
    if ((item.meta as { type: string }).type === 'link') survey.links.push(item.key);
    used += item.content?.size ?? 0;
    for (const root of survey.covered.filter(({ path }) => isWithin(item.key, path))) {
      root.items++;
      root.bytes += item.content?.size ?? 0;
    }
  }
  return survey;
}

function sizeOf(top: string, allowance: { entries: number }): number | undefined {
  let bytes = 0;
  try {
    for (let paths = [top], path = paths.pop(); path !== undefined; path = paths.pop()) {
      if (allowance.entries-- <= 0) return undefined;
      const stats = fs.lstatSync(native(path));
      if (!stats.isDirectory()) bytes += stats.size;
      else for (const name of namesIn(path)) paths.push(child(path, name));
    }
    return bytes;
  } catch {
    return undefined;
  }
}
