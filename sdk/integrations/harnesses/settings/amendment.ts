import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { markOf, withoutMark } from '../../../../shared/format/text.ts';
import { ownFolder } from '../../../system/home.ts';
import { followLinks, readText, writeText } from '../../../system/settings/formats/file.ts';
import type { Site } from '../harness.ts';

/** Our part of one file, as two edits of its text. A file that does not exist is the empty text. */
export interface Amendment {
  file: string;
  /** Adds our part, replacing an older one. Idempotent. */
  add(text: string): string;
  remove(text: string): string;
}

/**
 * Records what `remove` cannot tell from the text: whether the file, its folders or an empty `"hooks": {}` existed
 * before. Kept only in those cases, so ordinary settings, which may hold secrets, are not copied.
 */
const Receipt = z.object({
  /** The text before the install, or null if there was no file. */
  original: z.string().nullable(),
  /** What `remove` will yield if nobody else edits the file. */
  remainder: z.string(),
  /** The outermost folder that the install made. */
  folder: z.string().optional(),
});
type Receipt = z.infer<typeof Receipt>;

/** Applies the amendments, and returns whether any file changed. Writes no file unless all can be read. */
export async function amend(site: Site, amendments: readonly Amendment[]): Promise<boolean> {
  const edits = await editsOf(amendments, 'add');
  for (const { amendment, before, after } of edits) {
    await explained(site, amendment.file, async () => {
      const folder = await fs.mkdir(path.dirname(await followLinks(amendment.file)), { recursive: true });
      await writeText(amendment.file, after, 0o644);
      const isUpdate = before !== undefined && edited(amendment, 'remove', before) !== before;
      if (isUpdate) return;
      const remainder = edited(amendment, 'remove', after);
      const isExact = remainder === before && before !== '';
      await keepReceipt(site, amendment.file, isExact ? undefined : { original: before ?? null, remainder, folder });
    });
  }
  return edits.length > 0;
}

/** Takes the amendments back. A file that nobody else has edited since is byte for byte as it was. */
export async function retract(site: Site, amendments: readonly Amendment[]): Promise<boolean> {
  const edits = await editsOf(amendments.toReversed(), 'remove');
  for (const { amendment, after } of edits) {
    const { file } = amendment;
    await explained(site, file, async () => {
      const receipt = await receiptOf(site, file);
      const restored = receipt?.remainder === after ? receipt.original : after || null;
      if (restored === null) await removeWithFolders(await followLinks(file), receipt?.folder);
      else await writeText(file, restored, 0o644);
      await keepReceipt(site, file, undefined);
    });
  }
  return edits.length > 0;
}

interface Edit {
  amendment: Amendment;
  before: string | undefined;
  after: string;
}

function edited(amendment: Amendment, direction: 'add' | 'remove', text: string): string {
  return markOf(text) + amendment[direction](withoutMark(text));
}

async function editsOf(amendments: readonly Amendment[], direction: 'add' | 'remove'): Promise<Edit[]> {
  const edits: Edit[] = [];
  for (const amendment of amendments) {
    const before = await readText(amendment.file);
    const after = edited(amendment, direction, before ?? '');
    if (after !== (before ?? '')) edits.push({ amendment, before, after });
  }
  return edits;
}

async function removeWithFolders(file: string, outermost: string | undefined): Promise<void> {
  await fs.rm(file);
  if (!outermost) return;
  for (let folder = path.dirname(file); `${folder}/`.startsWith(`${outermost}/`); folder = path.dirname(folder)) {
    if ((await fs.readdir(folder)).length > 0) return;
    await fs.rmdir(folder);
  }
}

async function explained(site: Site, file: string, write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (cause) {
    const { code, path: refused } = cause as NodeJS.ErrnoException;
    if (code !== 'EACCES' && code !== 'EPERM' && code !== 'EROFS') throw cause;
    const remedy = site.scope === 'machine' ? 'Run the command as root' : 'Make it writable and run the command again';
    throw new Error(`Cannot change ${file}: no permission to write ${refused ?? 'it'}. ${remedy}.`, { cause });
  }
}

function receiptFile({ env }: Site, file: string): string {
  return path.join(ownFolder(env), 'receipts', `${createHash('sha256').update(file).digest('hex').slice(0, 32)}.json`);
}

async function keepReceipt(site: Site, file: string, receipt: Receipt | undefined): Promise<void> {
  const kept = receiptFile(site, file);
  if (!receipt) return fs.rm(kept, { force: true });
  await fs.mkdir(path.dirname(kept), { recursive: true, mode: 0o700 });
  await writeText(kept, JSON.stringify(receipt), 0o600);
}

/** Without a readable receipt an uninstall still removes our part, and at worst leaves an empty file behind. */
function receiptOf(site: Site, file: string): Promise<Receipt | undefined> {
  return fs
    .readFile(receiptFile(site, file), 'utf8')
    .then((text) => Receipt.parse(JSON.parse(text)))
    .catch(() => undefined);
}
