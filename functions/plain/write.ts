import { createHash } from 'node:crypto';
import { base64url } from 'jose';
import { Chunker } from '../../shared/format/chunker.ts';
import { decodeDocument, encodeDocument } from '../../shared/format/json.ts';
import {
  fieldsOf,
  gapsOf,
  listedStep,
  type Never,
  OUTPUT_KIND,
  storedStep,
  writeTree,
} from '../../shared/format/listed-backup.ts';
import { parseListing } from '../../shared/format/listing.ts';
import { FORMAT_VERSION } from '../../shared/format/primitives.ts';
import type { Extent, Header, Manifest, SavedStep } from '../../shared/format/record.ts';
import { withCommandsFor } from '../../shared/kinds/registry.ts';
import { Redactor } from '../../shared/privacy/redact.ts';
import { type Backup, NewBackup } from '../../shared/protocol/backups/backup.ts';
import type { Lease } from '../../shared/protocol/backups/pack.ts';
import { MAX_PART_BYTES, type NewPlainBackup, type Part } from '../../shared/protocol/backups/plain.ts';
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
  const never = await admitPlain(service, caller);
  const opened = await openOwn(service, caller);
  const { call } = sent;
  const now = service.now();
  const id = backupId(now);
  const packs = new PackWriter(service, caller, opened);
  const listings = sent.steps.some(({ listing }) => listing !== undefined);

  const [steps, gaps, leases]: [SavedStep[], Gap[], Lease[]] = [[], [...sent.gaps], []];
  for (const { receipts, listing: printed, ...step } of sent.steps) {
    if (receipts.length === 0) {
      steps.push({ step: storedStep(step) });
      gaps.push({
        code: 'unreadable',
        message: `${step.reason}, and no output of its command was sent`,
        blocking: !step.precaution,
      });
      continue;
    }
    checkScreened(step, never, listings);
    const parts = await Promise.all(receipts.map((receipt) => openReceipt(opened, receipt)));
    leases.push(...parts.flatMap((part) => part.leases));
    const output = outputOf(parts);
    if (listings !== (printed !== undefined) || (step.list && !listings)) {
      throw new Refusal('invalid-request', 'steps: each with receipts needs its listing, if the plan has listings');
    }
    if (printed === undefined) {
      const items = await writeTree([{ key: OUTPUT_KIND, ...output }], packs.add);
      steps.push({ step: storedStep(step), capture: { scope: null, items, count: 1, bytes: output.content.size } });
      const message = 'what policy never captures, if there is any, is left out';
      if (step.precaution && never.paths.length > 0) gaps.push({ code: 'excluded', message, blocking: false });
    } else {
      const listing = parseListing(printed);
      steps.push(await listedStep(step, { id, never, listing, output }, packs.add));
      gaps.push(...gapsOf(step, listing));
    }
  }

  const text = maskedText(call);
  const title = text.replace(/\s+/g, ' ').slice(0, TITLE_CHARACTERS);
  const manifest = encodeDocument({ call, text: text === title ? undefined : text, steps, gaps } satisfies Manifest);
  const extent = { size: manifest.length, chunks: [await packs.add(manifest)] };
  await packs.store();

  const pack = packs.runs[0]?.pack;
  const header: Header = {
    title,
    workspace: call.cwd,
    manifest: extent,
    ...(listings ? { listed: { pack } } : { plain: pack }),
  };
  const { data, error } = NewBackup.safeParse({
    version: FORMAT_VERSION,
    id,
    vault: opened.vault,
    capturedAt: isoTime(now),
    harness: call.harness || 'http',
    session: call.session || undefined,
    ...fieldsOf(steps, gaps),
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

/** Output is not opened, so under a pattern it counts only if the command is the one that leaves that state out. */
function checkScreened(step: Step, never: Never, listings: boolean): void {
  if (Object.values(never).every((patterns) => patterns.length === 0)) return;
  try {
    if (withCommandsFor({ ...step, command: undefined }, { never, listings }).command === (step.command ?? null))
      return;
  } catch {
    // A target that is not its kind's has no command to compare with.
  }
  const why = "A step's command is not the one that privacy.neverCapture asks for. No backup was made. Get a new plan.";
  throw new Refusal('forbidden', why);
}

/** `meta` says which pack has each chunk, so that a download reads no other. */
function outputOf(parts: Receipt[]): { meta: unknown; content: Extent } {
  const runs = parts.flatMap((part) => part.runs);
  return {
    meta: { packs: runs.map(({ pack, chunks }) => [pack, chunks.length]) },
    content: { size: parts.reduce((sum, part) => sum + part.size, 0), chunks: runs.flatMap(({ chunks }) => chunks) },
  };
}

function maskedText({ tool, input }: ToolCall): string {
  const text = tool === 'shell' ? String(input.command) : `${tool} ${JSON.stringify(input)}`;
  return new Redactor().mask(text).trim();
}
