import {
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { getSignedUrl } from '@aws-sdk/s3-request-presigner';
import type { Upload } from '../../shared/protocol/backups/pack.ts';
import type { CloudSettings } from '../settings.ts';
import { callAws, clientConfig, ifNamed } from './aws.ts';
import { type Blobs, type ByteRange, type Content, SIGNED_URL_SECONDS } from './blobs.ts';

const STORE = 'S3';

/** A bucket on S3, or on any server that speaks its protocol with conditional writes. */
export class S3Blobs implements Blobs {
  private readonly client: S3Client;
  private readonly bucket: string;

  constructor(settings: CloudSettings['s3']) {
    this.client = new S3Client({
      ...clientConfig(settings),
      forcePathStyle: settings.endpoint !== undefined,
      // Otherwise a signed URL carries the checksum of an empty body.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
    });
    this.bucket = settings.bucket;
  }

  async create(key: string, bytes: Uint8Array): Promise<boolean> {
    const command = new PutObjectCommand({ Bucket: this.bucket, Key: key, Body: bytes, IfNoneMatch: '*' });
    const ifExists = ifNamed('PreconditionFailed');
    return Boolean(await callAws(STORE, (options) => this.client.send(command, options).catch(ifExists)));
  }

  read(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    const Range = range && `bytes=${range.offset}-${range.offset + range.length - 1}`;
    const command = new GetObjectCommand({ Bucket: this.bucket, Key: key, Range });
    return callAws(STORE, async (options) => {
      const reply = await this.client.send(command, options).catch(ifNamed('NoSuchKey'));
      return reply?.Body?.transformToByteArray();
    });
  }

  async size(key: string): Promise<number | undefined> {
    const command = new HeadObjectCommand({ Bucket: this.bucket, Key: key });
    const reply = await callAws(STORE, (options) => this.client.send(command, options).catch(ifNamed('NotFound')));
    return reply?.ContentLength;
  }

  async delete(key: string): Promise<void> {
    const command = new DeleteObjectCommand({ Bucket: this.bucket, Key: key });
    await callAws(STORE, (options) => this.client.send(command, options));
  }

  async signUpload(key: string, { size, sha256 }: Content, now: number): Promise<Upload> {
    const headers = { 'if-none-match': '*', 'x-amz-checksum-sha256': sha256 };
    const command = new PutObjectCommand({
      Bucket: this.bucket,
      Key: key,
      ContentLength: size,
      ChecksumSHA256: sha256,
      IfNoneMatch: '*',
    });
    const url = await getSignedUrl(this.client, command, {
      ...validity(now),
      // Most servers check a checksum only if it comes as a header.
      unhoistableHeaders: new Set(['x-amz-checksum-sha256']),
      signableHeaders: new Set(['content-length', ...Object.keys(headers)]),
    });
    return { url, headers };
  }

  signDownload(key: string, now: number): Promise<string> {
    return getSignedUrl(this.client, new GetObjectCommand({ Bucket: this.bucket, Key: key }), validity(now));
  }

  close(): void {
    this.client.destroy();
  }
}

function validity(now: number): { signingDate: Date; expiresIn: number } {
  return { signingDate: new Date(now), expiresIn: SIGNED_URL_SECONDS };
}
