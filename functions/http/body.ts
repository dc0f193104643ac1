import { Refusal } from '../refusal.ts';

export const DEFAULT_MAX_BODY_BYTES = 64 << 10;
/** Validation keeps an issue for each bad value, so bytes alone would not bound its memory. */
const MOST_VALUES = 200_000;
const MOST_DEPTH = 64;
/** JSON, and what `curl -d` and `fetch` send when they are given no type. */
const TAKEN_AS_JSON = /^(application\/([\w.-]+\+)?json|application\/x-www-form-urlencoded|text\/plain)\s*(;|$)/i;

export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const type = request.headers.get('content-type');
  if (type && !TAKEN_AS_JSON.test(type)) {
    throw new Refusal('unsupported-media-type', 'Send the body as JSON, with `Content-Type: application/json`.');
  }
  const bytes = await readBytes(request, maxBytes);
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    throw new Refusal('malformed-json', `The body is not JSON in UTF-8: ${(error as Error).message}`);
  }
  checkBulk(value);
  return value;
}

async function readBytes(request: Request, maxBytes: number): Promise<ArrayBuffer> {
  // HTTP limits a body to its declared length, so it can be read in one piece. That avoids a stream, which is slow on
  // Node.
  const declared = request.headers.has('transfer-encoding') ? null : request.headers.get('content-length');
  if (declared !== null && Number(declared) <= maxBytes) {
    const bytes = await request.arrayBuffer();
    if (bytes.byteLength > maxBytes) throw tooLarge(maxBytes);
    return bytes;
  }
  const parts: Uint8Array[] = [];
  for await (const part of streamBytes(request, maxBytes)) parts.push(part);
  return new Blob(parts).arrayBuffer();
}

/** A body that declares more than the limit is refused at once, and any other as it passes the limit. */
export function streamBytes(request: Request, maxBytes: number): AsyncIterable<Uint8Array> {
  if (Number(request.headers.get('content-length')) > maxBytes) throw tooLarge(maxBytes);
  async function* parts(): AsyncIterable<Uint8Array> {
    let size = 0;
    // Cancelling the stream would drop the connection, and the refusal with it.
    for await (const part of request.body?.values({ preventCancel: true }) ?? []) {
      size += part.length;
      if (size > maxBytes) throw tooLarge(maxBytes);
      yield part;
    }
  }
  return parts();
}

function tooLarge(maxBytes: number): Refusal {
  return new Refusal('too-large', `The body of this request may have at most ${maxBytes} bytes.`);
}

function checkBulk(root: unknown): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > MOST_VALUES) throw new Refusal('too-large', `A body may hold at most ${MOST_VALUES} values.`);
    if (depth > MOST_DEPTH) throw new Refusal('too-large', `A body may be nested at most ${MOST_DEPTH} deep.`);
    if (typeof value === 'object' && value !== null) for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(root, 0);
}
