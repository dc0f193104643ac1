import { encodeDocument } from '../../shared/format/json.ts';
import { afterRecord, plannedStep } from '../../shared/format/listed-backup.ts';
import { differenceOf, type Listing, listingOf, parseListing } from '../../shared/format/listing.ts';
import { changesSince, choiceOf, isReady, judgeChanges } from '../../shared/format/listing-undo.ts';
import { FORMAT_VERSION } from '../../shared/format/primitives.ts';
import type { AfterHeader, ChangeEntry, Entry, SavedStep } from '../../shared/format/record.ts';
import { type ReadChunk, readTree } from '../../shared/format/tree.ts';
import { collected } from '../../shared/lists.ts';
import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type { PlainAfter, PlainChoice, PlainUndo } from '../../shared/protocol/backups/plain.ts';
import { commitAfter } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { Refusal } from '../refusal.ts';
import { isoTime, type Service } from '../service.ts';
import { PackWriter, readPack } from './packs.ts';
import { openPlain, openSealed } from './read.ts';
import { admitPlain } from './vault.ts';

/** Compares listings for a client that has only HTTP, so that its undo keeps later work. */

export async function recordPlainAfter(
  service: Service,
  caller: Caller,
  id: string,
  { listings }: PlainAfter,
): Promise<Backup> {
  await admitPlain(service, caller);
  const { opened, manifest, read } = await openPlain(service, caller, id);
  if (listings.length !== manifest.steps.length) {
    throw new Refusal('invalid-request', `listings: must have ${manifest.steps.length}, one for each step`);
  }
  const differences = [];
  for (const [at, saved] of manifest.steps.entries()) {
    const [before, after] = [await listingBefore(saved, read), listings[at]];
    differences.push(
      before && typeof after === 'string'
        ? differenceOf(plannedStep(saved.step).kind, before, parseListing(after))
        : null,
    );
  }
  const packs = new PackWriter(service, caller, opened);
  const { header, fields } = await afterRecord(differences, manifest.gaps, packs.add);
  await packs.store();
  const sealed = await opened.cipher.sealRecord('after', id, encodeDocument({ ...header, pack: packs.runs[0]?.pack }));
  return commitAfter(service, caller, id, {
    version: FORMAT_VERSION,
    capturedAt: isoTime(service.now()),
    ...fields,
    sealed: Buffer.from(sealed).toString('base64'),
    leases: packs.leases,
  });
}

export async function choosePlainUndo(
  service: Service,
  caller: Caller,
  id: string,
  { step, listing, force = false }: PlainUndo,
): Promise<PlainChoice> {
  const { opened, manifest, read, after: record } = await openPlain(service, caller, id);
  const saved = manifest.steps[step];
  const before = saved && (await listingBefore(saved, read));
  if (!before) throw new Refusal('not-found', `Backup ${id} has no listing for step ${step}. Steps count from 0.`);
  const now = parseListing(listing);
  const after = record && (await openSealed<AfterHeader>(opened, 'after', id, record.sealed));
  const ended = after?.steps[step];
  let changes = ended ? [] : changesSince(before, now);
  if (ended?.changes && after?.pack) {
    changes = await collected(
      readTree<ChangeEntry>(ended.changes, await readPack(service, caller.org, opened, after.pack)),
    );
  }
  const verdicts = judgeChanges(changes, now, force);
  const writes = verdicts.filter(isReady);
  return {
    items: verdicts.map(({ key, action, status, note }) => ({ key, action, status, note })),
    input: writes.length > 0 ? choiceOf(writes, saved.capture?.bytes ?? 0) : undefined,
  };
}

async function listingBefore({ capture }: SavedStep, read: ReadChunk): Promise<Listing | undefined> {
  return capture?.payload ? listingOf(await collected(readTree<Entry>(capture.items, read))) : undefined;
}
