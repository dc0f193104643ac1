import { checkVersion, concat, Damaged, FORMAT_VERSION, type Primitives } from './primitives.ts';

/** Maximum decrypted size of a chunk, tree node or pack index. */
export const MAX_PLAIN_BYTES = 16 << 20;

const NONCE_BYTES = 12;
const CHUNK_ID_BYTES = 16;
/** The light SDK writes `zlib`, because web platforms have no Brotli. */
const CODECS = { none: 0, brotli: 1, zlib: 2 };
const CODEC_BYTES = { none: Uint8Array.of(CODECS.none), brotli: Uint8Array.of(CODECS.brotli) };

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
const encoder = new TextEncoder();
const CHUNK_PLACE = encoder.encode('chunk');
const bytesOf = (place: string): Uint8Array => (place === 'chunk' ? CHUNK_PLACE : encoder.encode(place));

/** SHA-256 of a chunk's plain bytes, in base64url. Only the chunk's parent stores it. */
export type Hash = string;

/** The two parts of a backup's record, and the notes that stay on the machine. */
type RecordPart = 'backup' | 'after' | 'prompt' | 'checkpoint' | 'notice';

/**
 * All that a vault key encrypts. A box is `version ‖ nonce ‖ AES-256-GCM(codec ‖ data)`, and is bound to the place
 * that it was made for, so that a store cannot pass one off as another.
 */
export class VaultCipher {
  readonly #vaultKey: Uint8Array;
  readonly #primitives: Primitives;
  readonly #keys: Record<'chunk' | 'id' | 'index' | 'record', Uint8Array>;

  constructor(vaultKey: Uint8Array, primitives: Primitives) {
    this.#vaultKey = vaultKey;
    const derive = (purpose: string): Uint8Array => primitives.hmacSha256(vaultKey, `unregret/1/${purpose}`);
    this.#primitives = primitives;
    this.#keys = { chunk: derive('chunk'), id: derive('id'), index: derive('index'), record: derive('record') };
  }

  /** Exposed so that another thread can build the same cipher. */
  get vaultKey(): Uint8Array {
    return this.#vaultKey;
  }

  /** A chunk's id in pack indexes, in hex. It reveals neither the hash nor the key. */
  chunkId(hash: Hash): string {
    const digest = this.#primitives.hmacSha256(this.#keys.id, hash);
    let id = '';
    for (let at = 0; at < CHUNK_ID_BYTES; at++) id += HEX[digest[at] as number];
    return id;
  }

  sealChunk(hash: Hash, plain: Uint8Array): Promise<Uint8Array> {
    return this.#seal(this.#primitives.hmacSha256(this.#keys.chunk, hash), 'chunk', plain);
  }

  openChunk(hash: Hash, box: Uint8Array): Promise<Uint8Array> {
    return this.#open(this.#primitives.hmacSha256(this.#keys.chunk, hash), 'chunk', box);
  }

  sealIndex(pack: string, plain: Uint8Array): Promise<Uint8Array> {
    return this.#seal(this.#keys.index, `index of pack ${pack}`, plain);
  }

  openIndex(pack: string, box: Uint8Array): Promise<Uint8Array> {
    return this.#open(this.#keys.index, `index of pack ${pack}`, box);
  }

  sealRecord(part: RecordPart, id: string, plain: Uint8Array): Promise<Uint8Array> {
    return this.#seal(this.#keys.record, `${part} record ${id}`, plain);
  }

  openRecord(part: RecordPart, id: string, box: Uint8Array): Promise<Uint8Array> {
    return this.#open(this.#keys.record, `${part} record ${id}`, box);
  }

  async #seal(key: Uint8Array, place: string, plain: Uint8Array): Promise<Uint8Array> {
    const compressed = await this.#primitives.brotli(plain);
    const body = compressed.length < plain.length ? [CODEC_BYTES.brotli, compressed] : [CODEC_BYTES.none, plain];
    const nonce = this.#primitives.random(NONCE_BYTES);
    const sealed = this.#primitives.encrypt(key, nonce, body, bytesOf(place));
    return concat([Uint8Array.of(FORMAT_VERSION), nonce, ...sealed]);
  }

  async #open(key: Uint8Array, place: string, box: Uint8Array): Promise<Uint8Array> {
    checkVersion(box[0], `a stored ${place}`);
    const [nonce, sealed] = [box.subarray(1, 1 + NONCE_BYTES), box.subarray(1 + NONCE_BYTES)];
    let body: Uint8Array;
    try {
      body = this.#primitives.decrypt(key, nonce, sealed, bytesOf(place));
    } catch {
      throw new Damaged(`a stored ${place} is damaged: it does not decrypt`);
    }
    if (body[0] === CODECS.none) return body.subarray(1);
    if (body[0] === CODECS.brotli) return this.#primitives.unbrotli(body.subarray(1), MAX_PLAIN_BYTES);
    if (body[0] === CODECS.zlib) return this.#primitives.inflate(body.subarray(1), MAX_PLAIN_BYTES);
    throw new Damaged(`a stored ${place} uses codec ${body[0]}: a newer unregret wrote it`);
  }
}
