import { decodeDocument } from '../../shared/format/json.ts';
import { type OutputScope, plannedStep } from '../../shared/format/listed-backup.ts';
import { concat, Damaged } from '../../shared/format/primitives.ts';
import type { Header, ItemEntry, Manifest } from '../../shared/format/record.ts';
import { type ReadChunk, readNode } from '../../shared/format/tree.ts';
import type { AfterFields } from '../../shared/protocol/backups/backup.ts';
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
  const planned = steps.map(({ step, capture }) => ({
    ...plannedStep(step),
    size: capture?.bytes,
    pins: (capture?.scope as OutputScope | null)?.pins,
  }));
  return { id, call, steps: planned, gaps };
}

/** Streams one step's output, decrypting a pack at a time. The reply is aborted rather than send a wrong byte. */
export async function downloadOutput(service: Service, caller: Caller, id: string, step: number): Promise<Response> {
  const { opened, manifest, read } = await openPlain(service, caller, id);
  const capture = manifest.steps[step]?.capture;
  if (!capture) throw new Refusal('not-found', `Backup ${id} has no output for step ${step}. Steps count from 0.`);
  const [{ meta, content }] = readNode<ItemEntry>(await read(capture.payload ?? capture.items)).entries as [
    Required<ItemEntry>,
  ];

  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    for (const [pack, count] of (meta as { packs: [string, number][] }).packs) {
      const fromPack = await readPack(service, caller.org, opened, pack);
      for (const hash of content.chunks.splice(0, count)) yield await fromPack(hash);
    }
  }
  const headers = { 'content-type': 'application/octet-stream', 'content-length': String(content.size) };
  return new Response(ReadableStream.from(chunks()), { headers });
}

export async function openPlain(
  service: Service,
  caller: Caller,
  id: string,
): Promise<{ opened: Opened; manifest: Manifest; read: ReadChunk; after?: AfterFields }> {
  const { vault, member, sealed, after } = await readBackup(service, caller, id);
  const opened = await open(service, caller, vault);
  const header = await openSealed<Header>(opened, 'backup', id, sealed);
  const pack = header.plain ?? header.listed?.pack;
  if (pack === undefined) {
    throw new Refusal('not-found', `Backup ${id} was made by the unregret client. \`unregret export\` reads it.`);
  }
  await audit(service, caller, 'backup.download', { backup: id, vault, member });
  const read = await readPack(service, caller.org, opened, pack);
  const bytes = concat(await Promise.all(header.manifest.chunks.map(read)));
  return { opened, manifest: decodeDocument(bytes, "a backup's manifest"), read, after };
}

export async function openSealed<Document>(
  { cipher }: Opened,
  part: 'backup' | 'after',
  id: string,
  sealed: string,
): Promise<Document> {
  try {
    return decodeDocument(await cipher.openRecord(part, id, Buffer.from(sealed, 'base64')), `backup ${id}`);
  } catch (error) {
    if (!(error instanceof Damaged)) throw error;
    throw new Refusal('not-found', `The record of backup ${id} is damaged, or was not sealed with its vault's key.`);
  }
}
