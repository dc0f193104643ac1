import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ReadableStream } from 'node:stream/web';
import type { Upload } from '../../shared/protocol/backups/pack.ts';
import type { Keyring } from '../crypto/keyring.ts';
import { Refusal } from '../refusal.ts';
import { DAY } from '../service.ts';
import { BLOB_PATH, type Blobs, type ByteRange, type Content, SIGNED_URL_SECONDS } from './blobs.ts';
import { createFile, createFolder, ifAbsent } from './durable-file.ts';
import { StoreError } from './store-error.ts';

/** Read buffer size. A typical range fits in one piece, so its reader need not copy it. */
const PIECE_BYTES = 4 << 20;

/** Both ends are included. */
interface Span {
  start: number;
  end: number;
}

/** Blobs as files in a folder. Serves its own signed URLs, with the same guarantees as S3. */
export class FolderBlobs implements Blobs {
  private readonly staging: string;

  private constructor(
    private readonly root: string,
    private readonly keyring: Keyring,
  ) {
    this.staging = path.join(root, '.staging');
  }

  static async open(root: string, keyring: Keyring): Promise<FolderBlobs> {
    const blobs = new FolderBlobs(path.resolve(root), keyring);
    await createFolder(blobs.staging);
    await blobs.removeAbandonedDrafts();
    return blobs;
  }

  create(key: string, bytes: Uint8Array | AsyncIterable<Uint8Array>): Promise<boolean> {
    return createFile(this.file(key), bytes, this.staging).catch(failed);
  }

  read(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    const span = range && { start: range.offset, end: range.offset + range.length - 1 };
    const file = this.file(key);
    return (span ? buffer(contentOf(file, span)) : readFile(file)).catch(ifAbsent).catch(failed);
  }

  async size(key: string): Promise<number | undefined> {
    return (await stat(this.file(key)).catch(ifAbsent).catch(failed))?.size;
  }

  delete(key: string): Promise<void> {
    return rm(this.file(key), { force: true }).catch(failed);
  }

  async signUpload(key: string, { size, sha256 }: Content, now: number): Promise<Upload> {
    return { url: await this.sign('PUT', key, { size: String(size), sha256 }, now), headers: {} };
  }

  signDownload(key: string, now: number): Promise<string> {
    return this.sign('GET', key, {}, now);
  }

  async serve(request: Request, now: number): Promise<Response> {
    const { pathname, searchParams: terms } = new URL(request.url);
    const key = pathname.slice(BLOB_PATH.length);
    const signed = await this.keyring.verify('url', fields(request.method, key, terms), terms.get('signature') ?? '');
    if (!signed || now > Number(terms.get('expires'))) {
      throw new Refusal('url-invalid', 'The URL has expired, or was signed for something else. Ask for a new one.');
    }
    if (request.method === 'GET') return this.download(key, request.headers.get('range'));

    const content = { size: Number(terms.get('size')), sha256: terms.get('sha256') ?? '' };
    if (await this.create(key, exactly(content, request.body ?? []))) return new Response(null);
    throw new Refusal('precondition-failed', 'The pack is already stored.');
  }

  close(): void {}

  private async sign(method: string, key: string, content: Record<string, string>, now: number): Promise<string> {
    const terms = new URLSearchParams({ ...content, expires: String(now + SIGNED_URL_SECONDS * 1000) });
    terms.set('signature', await this.keyring.sign('url', fields(method, key, terms)));
    return `${BLOB_PATH}${key}?${terms}`;
  }

  private async download(key: string, rangeHeader: string | null): Promise<Response> {
    const size = await this.size(key);
    if (size === undefined) throw new Refusal('not-found', 'The pack is not in the store.');
    const range = parseRange(rangeHeader, size);
    const headers = new Headers({ 'content-type': 'application/octet-stream', 'accept-ranges': 'bytes' });
    headers.set('content-length', String(range ? range.end - range.start + 1 : size));
    if (range) headers.set('content-range', `bytes ${range.start}-${range.end}/${size}`);
    return new Response(ReadableStream.from(contentOf(this.file(key), range)), { status: range ? 206 : 200, headers });
  }

  private file(key: string): string {
    if (!/^[0-9a-z]+(\/[0-9a-z]+)*$/.test(key)) throw new TypeError(`${JSON.stringify(key)} is not a blob's key`);
    return path.join(this.root, key);
  }

  /** Removes only old drafts: a recent one may be another process's upload in progress. */
  private async removeAbandonedDrafts(): Promise<void> {
    for (const name of await readdir(this.staging)) {
      const draft = path.join(this.staging, name);
      const status = await stat(draft).catch(ifAbsent);
      if (status && status.mtimeMs < Date.now() - DAY) await rm(draft, { force: true });
    }
  }
}

function fields(method: string, key: string, terms: URLSearchParams): string[] {
  return [method, key, ...['expires', 'size', 'sha256'].map((name) => terms.get(name) ?? '')];
}

/** Opens the file at the first read, so that a reply which nobody reads holds no descriptor. */
async function* contentOf(file: string, range: Span | undefined): AsyncIterable<Uint8Array> {
  yield* createReadStream(file, { ...range, highWaterMark: PIECE_BYTES });
}

/** Passes a body on, and throws as soon as it proves not to be the content that was announced. */
async function* exactly(content: Content, body: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncIterable<Uint8Array> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const part of body) {
    size += part.length;
    if (size > content.size) break;
    hash.update(part);
    yield part;
  }
  if (size !== content.size || hash.digest('base64') !== content.sha256) {
    throw new Refusal('upload-mismatch', "The body does not have the pack's size and SHA-256. Nothing was stored.");
  }
}

/** Parses a Range header. Like S3, ignores one that is not a single byte range. */
function parseRange(header: string | null, size: number): Span | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (!first && !last) return undefined;
  const start = first ? Number(first) : Math.max(0, size - Number(last));
  const end = first && last ? Math.min(Number(last), size - 1) : size - 1;
  if (start <= end) return { start, end };
  throw new Refusal('range-not-satisfiable', `The pack has ${size} bytes.`, { 'content-range': `bytes */${size}` });
}

function failed(error: unknown): never {
  throw error instanceof Refusal ? error : new StoreError('The blob folder', error);
}
