import path from 'node:path';
import type { SavedStep } from '../../../shared/format/record.ts';
import type { FilesTarget } from '../../../shared/kinds/files/target.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { endangers, type FilesScope } from '../../kinds/files/index.ts';
import { expandGlob } from '../../system/disk/glob.ts';
import { physical } from '../../system/disk/paths.ts';
import type { Context } from '../context.ts';

/** Whether a call may take unregret's own state with it, and so the backup that was just made for it. */

/** In local mode no backup outlives the store, so a call that is given a folder around it is stopped. */
export function storeAtRisk({ account }: Context, steps: SavedStep[]): Gap[] {
  const { address } = account.service;
  if (!('folder' in address)) return [];
  const step = steps.find((one) => reaches(one, address.folder))?.step;
  if (step === undefined) return [];
  const message = step.precaution
    ? `it gives an unknown program a folder that holds the local store of backups itself, ${address.folder}. ` +
      'Name a narrower folder, or set UNREGRET_HOME to a place outside it'
    : `it would destroy the local store of backups itself, ${address.folder}`;
  return [{ code: 'store-at-risk', message, blocking: true }];
}

export function isSpoolAtRisk({ account }: Context, steps: SavedStep[]): boolean {
  const folders = [account.folder, path.join(account.ownFolder, 'spool')];
  return steps.some((step) => folders.some((folder) => reaches(step, folder)));
}

/** A call reaches what it is known to change, and what an unknown program in it gets as an argument. */
function reaches({ step, capture }: SavedStep, folder: string): boolean {
  if (step.kind !== 'files' || step.door?.some((hop) => hop.via !== 'sudo') || capture === undefined) return false;
  const scope = capture.scope as FilesScope;
  if (!endangers(scope, folder)) return false;
  if (!step.precaution) return true;
  const given = (step.target as FilesTarget).paths.filter((one) => one.given);
  const paths = given.flatMap(({ path, glob }) => (glob ? expandGlob(path) : [path]));
  return endangers({ ...scope, roots: paths.map((path) => ({ path: physical(path), recursive: true })) }, folder);
}
