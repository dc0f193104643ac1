import type { Upload } from '../../shared/protocol/backups/pack.ts';

export const SIGNED_URL_SECONDS = 3600;

export interface Content {
  size: number;
  /** In base 64. */
  sha256: string;
}

export interface ByteRange {
  offset: number;
  length: number;
}

/** Immutable bytes by key. A key is made of lower-case letters and digits, in parts joined by `/`. */
export interface Blobs {
  /** Returns false, and changes nothing, if the blob exists. */
  create(key: string, bytes: Uint8Array): Promise<boolean>;
  /** A range starts within the blob, and is not empty. */
  read(key: string, range?: ByteRange): Promise<Uint8Array | undefined>;
  size(key: string): Promise<number | undefined>;
  delete(key: string): Promise<void>;
  /** A PUT that stores exactly this content, and answers 412 if the blob exists. */
  signUpload(key: string, content: Content, now: number): Promise<Upload>;
  /** A URL for GET, with or without a range. */
  signDownload(key: string, now: number): Promise<string>;
  /** For a store with no server of its own: its signed URLs are paths under `BLOB_PATH`, and this answers them. */
  serve?(request: Request, now: number): Promise<Response>;
  close(): void;
}

export const BLOB_PATH = '/v1/blobs/';
