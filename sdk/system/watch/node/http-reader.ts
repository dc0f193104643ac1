const LONGEST_HEAD = 1 << 20;
const LARGEST_BODY = 16 << 20;
const REQUEST_LINE = /^([A-Z-]+) (\S+) HTTP\/1\.[01]$/;
const STRUCTURED = /json|xml/i;

export interface HttpRequest {
  method: string;
  /** A path, or for a proxy a whole URL or the host of a tunnel. */
  target: string;
  headers: Record<string, string>;
  body?: string;
}

interface Reading extends HttpRequest {
  /** The body so far. Absent once it is known that it will not be reported. */
  pieces?: Buffer[];
  size: number;
  waits: boolean;
  ended?: boolean;
}

/** Finds HTTP/1 requests in what a client writes, however that is cut into pieces. */
export class HttpReader {
  #state: 'head' | 'body' | 'size' | 'chunk' | 'trailer' | 'other' = 'head';
  #text = '';
  /** The bytes that remain of a body, or of a chunk with its line break. */
  #left = 0;
  #current: Reading | undefined;
  #unreported: Reading[] = [];

  /** The connection now carries something else, as after an upgrade or inside a tunnel. */
  get lost(): boolean {
    return this.#state === 'other';
  }

  /**
   * The requests that a server may act on once these bytes are sent. A POST is given with its last byte, since its
   * body tells what it does. Any other is given with its head, and has a body only if that came in the same write.
   */
  read(pieces: readonly Buffer[]): HttpRequest[] {
    for (const piece of pieces) for (let at = 0; at < piece.length && !this.lost; ) at = this.#step(piece, at);
    const isDue = ({ waits, ended, pieces }: Reading): boolean => ended || !waits || !pieces;
    const due = this.#unreported.filter(isDue);
    this.#unreported = this.#unreported.filter((request) => !isDue(request));
    return due.map((request) => {
      const { method, target, headers, ended, pieces } = request;
      request.pieces = undefined;
      return { method, target, headers, body: ended && pieces ? Buffer.concat(pieces).toString() : undefined };
    });
  }

  #step(piece: Buffer, at: number): number {
    if (this.#state === 'body' || this.#state === 'chunk') {
      const size = Math.min(this.#left, piece.length - at);
      const content = this.#state === 'body' ? size : Math.min(size, Math.max(this.#left - 2, 0));
      this.#keep(piece.subarray(at, at + content));
      this.#left -= size;
      if (this.#left === 0 && this.#state === 'body') this.#end();
      else if (this.#left === 0) this.#state = 'size';
      return at + size;
    }
    const end = piece.indexOf('\n', at) + 1 || piece.length;
    if (this.#text.length + end - at > LONGEST_HEAD) this.#state = 'other';
    else this.#text += piece.toString('latin1', at, end);
    if (this.#text.endsWith('\n')) this.#line();
    else if (this.#state === 'head' && /^[^A-Z]/.test(this.#text)) this.#state = 'other';
    return end;
  }

  #line(): void {
    const text = this.#text;
    if (this.#state === 'head' && /^[A-Z]/.test(text) && !text.endsWith('\r\n\r\n')) return;
    this.#text = '';
    if (this.#state === 'head') this.#head(text.trimEnd().split('\r\n'));
    else if (this.#state === 'size') {
      const size = Number.parseInt(text, 16);
      this.#left = size + 2;
      this.#state = size > 0 ? 'chunk' : size === 0 ? 'trailer' : 'other';
    } else if (text === '\r\n') this.#end();
  }

  #head([first = '', ...lines]: string[]): void {
    const [, method, target = ''] = REQUEST_LINE.exec(first) ?? [];
    if (method === undefined) {
      this.#state = 'other';
      return;
    }
    const headers: Record<string, string> = Object.create(null);
    for (const line of lines) {
      const colon = line.indexOf(':');
      const [name, value] = [line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim()];
      headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
    }
    const chunked = /chunked/i.test(headers['transfer-encoding'] ?? '');
    const structured = STRUCTURED.test(headers['content-type'] ?? '');
    this.#left = Number(headers['content-length']) || 0;
    // A stream of unknown length may never end, and the content of an upload says nothing about what it replaces.
    const waits = method === 'POST' && (structured || !chunked);
    const uploads = method === 'PUT' && (!structured || 'x-amz-content-sha256' in headers);
    const wanted = this.#left <= LARGEST_BODY && (!uploads || (!chunked && this.#left === 0));
    this.#current = { method, target, headers, pieces: wanted ? [] : undefined, size: 0, waits };
    this.#unreported.push(this.#current);
    if (chunked || this.#left > 0) this.#state = chunked ? 'size' : 'body';
    else this.#end();
  }

  #keep(content: Buffer): void {
    const request = this.#current as Reading;
    request.size += content.length;
    if (request.size > LARGEST_BODY) request.pieces = undefined;
    // The program may use its buffer again.
    request.pieces?.push(Buffer.from(content));
  }

  #end(): void {
    const request = this.#current as Reading;
    request.ended = true;
    this.#state = request.headers.upgrade === undefined ? 'head' : 'other';
  }
}
