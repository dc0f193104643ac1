import { createHash } from 'node:crypto';
import { base64url } from 'jose';
import { Chunker } from '../../shared/format/chunker.ts';
import type { Hash } from '../../shared/format/cipher.ts';
import { decodeDocument, encodeDocument } from '../../shared/format/json.ts';
import { FORMAT_VERSION } from '../../shared/format/primitives.ts';
import type { Header, ItemEntry, Manifest, SavedStep } from '../../shared/format/record.ts';
import { TreeWriter } from '../../shared/format/tree.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import { type Backup, NewBackup } from '../../shared/protocol/backups/backup.ts';
import type { Lease } from '../../shared/protocol/backups/pack.ts';
import { MAX_PART_BYTES, type NewPlainBackup, OUTPUT_KIND, type Part } from '../../shared/protocol/backups/plain.ts';
import { backupId } from '../../shared/protocol/ids.ts';
import { describeIssues } from '../../shared/protocol/parse.ts';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Gap } from '../../shared/protocol/planning/gap.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import { streamBytes } from '../http/body.ts';
import { commitBackup } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { Refusal } from '../refusal.ts';
import { isoTime, type Service } from '../service.ts';
import { hashOf } from './cipher.ts';
import { PackWriter, type Run } from './packs.ts';
import { admitPlain, type Opened, openOwn } from './vault.ts';

const TITLE_CHARACTERS = 300;
/** The record id under which receipts are sealed. No backup can have this id. */
const RECEIPT = 'receipt';

/**
 * A part's hashes are the keys to its chunks, so they are not stored before the commit: the sender holds them, sealed.
 */
interface Receipt {
  size: number;
  runs: Run[];
  leases: Lease[];
}

/**
 * Encrypts and stores a request's body as it arrives. Parts that are never committed are swept once their leases end.
 */
export async function storePart(service: Service, caller: Caller, request: Request): Promise<Part> {
  await admitPlain(service, caller);
  const body = streamBytes(request, MAX_PART_BYTES);
  const opened = await openOwn(service, caller);
  const packs = new PackWriter(service, caller, opened);
  const digest = createHash('sha256');
  let size = 0;
  for await (const chunk of new Chunker().cut(body)) {
    size += chunk.length;
    digest.update(chunk);
    await packs.add(chunk);
    if (packs.full) await packs.store();
  }
  await packs.store();
  const receipt: Receipt = { size, runs: packs.runs, leases: packs.leases };
  const sealed = await opened.cipher.sealRecord('backup', RECEIPT, encodeDocument(receipt));
  return { receipt: base64url.encode(sealed), size, sha256: digest.digest('hex') };
}

export async function commitPlain(service: Service, caller: Caller, sent: NewPlainBackup): Promise<Backup> {
  await admitPlain(service, caller);
  const opened = await openOwn(service, caller);
  const { call } = sent;
  const documents: Uint8Array[] = [];
  const keep = (document: Uint8Array): Hash => {
    documents.push(document);
    return hashOf(document);
  };

  const [steps, gaps, leases]: [SavedStep[], Gap[], Lease[]] = [[], [...sent.gaps], []];
  for (const { receipts, ...step } of sent.steps) {
    const parts = await Promise.all(receipts.map((receipt) => openReceipt(opened, receipt)));
    steps.push(savedStep(step, parts, keep));
    leases.push(...parts.flatMap((part) => part.leases));
    const message = `${step.reason}, and no output of its command was sent`;
    if (parts.length === 0) gaps.push({ code: 'unreadable', message, blocking: !step.precaution });
  }

  const text = maskedText(call);
  const title = text.replace(/\s+/g, ' ').slice(0, TITLE_CHARACTERS);
  const manifest = encodeDocument({ call, text: text === title ? undefined : text, steps, gaps } satisfies Manifest);
  const extent = { size: manifest.length, chunks: [keep(manifest)] };
  const packs = new PackWriter(service, caller, opened);
  for (const document of documents) await packs.add(document);
  await packs.store();

  const now = service.now();
  const id = backupId(now);
  const header: Header = { title, workspace: call.cwd, manifest: extent, plain: packs.runs[0]?.pack };
  const captures = steps.flatMap(({ capture }) => capture ?? []);
  const { data, error } = NewBackup.safeParse({
    version: FORMAT_VERSION,
    id,
    vault: opened.vault,
    capturedAt: isoTime(now),
    harness: call.harness || 'http',
    session: call.session || undefined,
    tiers: [...new Set(sent.steps.map(({ tier }) => tier))].sort(),
    // Retention depends on the kinds, so record those of the plan's steps.
    kinds: [...new Set(sent.steps.map(({ kind }) => kind))],
    coverage: gaps.length === 0 ? 'full' : captures.length > 0 ? 'partial' : 'none',
    gaps: [...new Set(gaps.map(({ code }) => code))],
    items: captures.length,
    bytes: captures.reduce((sum, { bytes }) => sum + bytes, 0),
    sealed: Buffer.from(await opened.cipher.sealRecord('backup', id, encodeDocument(header))).toString('base64'),
    leases: [...leases, ...packs.leases],
  });
  if (error) throw new Refusal('invalid-request', describeIssues(error));
  return commitBackup(service, caller, data);
}

async function openReceipt({ cipher }: Opened, receipt: string): Promise<Receipt> {
  try {
    return decodeDocument(await cipher.openRecord('backup', RECEIPT, base64url.decode(receipt)), 'a receipt');
  } catch {
    throw new Refusal('invalid-request', "receipts: one is not for this member's vault. Send that output again.");
  }
}

/** A step's output is one item. Its `meta` says which pack has each chunk, so that a download reads no other. */
function savedStep(
  { kind, target, door, ...rest }: Step,
  parts: Receipt[],
  keep: (node: Uint8Array) => Hash,
): SavedStep {
  const step = { ...rest, kind: OUTPUT_KIND, target: { kind, target, door } };
  if (parts.length === 0) return { step };
  const runs = parts.flatMap((part) => part.runs);
  const size = parts.reduce((sum, part) => sum + part.size, 0);
  const tree = new TreeWriter<ItemEntry>(keep);
  tree.add({
    key: OUTPUT_KIND,
    meta: { packs: runs.map(({ pack, chunks }) => [pack, chunks.length]) },
    content: { size, chunks: runs.flatMap(({ chunks }) => chunks) },
  });
  return { step, capture: { scope: null, items: tree.finish(), count: 1, bytes: size } };
}

function maskedText({ tool, input }: ToolCall): string {
  const text = tool === 'shell' ? String(input.command) : `${tool} ${JSON.stringify(input)}`;
  return new Redactor().mask(text).trim();
}
