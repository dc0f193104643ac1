import { decodeDocument } from '../../shared/format/json.ts';
import { concat, Damaged } from '../../shared/format/primitives.ts';
import type { Header, ItemEntry, Manifest } from '../../shared/format/record.ts';
import { type ReadChunk, readNode } from '../../shared/format/tree.ts';
import type { PlainBackup } from '../../shared/protocol/backups/plain.ts';
import { audit } from '../records/audit.ts';
import { readBackup } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { readPack } from './packs.ts';
import { type Opened, open } from './vault.ts';

export async function describePlain(service: Service, caller: Caller, id: string): Promise<PlainBackup> {
  const { call, steps, gaps } = (await openPlain(service, caller, id)).manifest;
  // The stored target holds the kind, target and door of the plan's step.
  const planned = steps.map(({ step, capture }) => ({ ...step, ...step.target, size: capture?.bytes }));
  return { id, call, steps: planned, gaps };
}

/** Streams one step's output, decrypting a pack at a time. The reply is aborted rather than send a wrong byte. */
export async function downloadOutput(service: Service, caller: Caller, id: string, step: number): Promise<Response> {
  const { opened, manifest, read } = await openPlain(service, caller, id);
  const capture = manifest.steps[step]?.capture;
  if (!capture) throw new Refusal('not-found', `Backup ${id} has no output for step ${step}. Steps count from 0.`);
  const [{ meta, content }] = readNode<ItemEntry>(await read(capture.items)).entries as [Required<ItemEntry>];

  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    for (const [pack, count] of (meta as { packs: [string, number][] }).packs) {
      const fromPack = await readPack(service, caller.org, opened, pack);
      for (const hash of content.chunks.splice(0, count)) yield await fromPack(hash);
    }
  }
  const headers = { 'content-type': 'application/octet-stream', 'content-length': String(content.size) };
  return new Response(ReadableStream.from(chunks()), { headers });
}

async function openPlain(
  service: Service,
  caller: Caller,
  id: string,
): Promise<{ opened: Opened; manifest: Manifest; read: ReadChunk }> {
  const { vault, member, sealed } = await readBackup(service, caller, id);
  const opened = await open(service, caller, vault);
  const box = Buffer.from(sealed, 'base64');
  const header = await opened.cipher
    .openRecord('backup', id, box)
    .then((plain) => decodeDocument<Header>(plain, `backup ${id}`))
    .catch((error) => {
      if (!(error instanceof Damaged)) throw error;
      throw new Refusal('not-found', `The record of backup ${id} is damaged, or was not sealed with its vault's key.`);
    });
  if (header.plain === undefined) {
    throw new Refusal('not-found', `Backup ${id} was made by the unregret client. \`unregret export\` reads it.`);
  }
  await audit(service, caller, 'backup.download', { backup: id, vault, member });
  const read = await readPack(service, caller.org, opened, header.plain);
  const bytes = concat(await Promise.all(header.manifest.chunks.map(read)));
  return { opened, manifest: decodeDocument(bytes, "a backup's manifest"), read };
}
