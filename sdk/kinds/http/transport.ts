import type { Door } from '../../system/doors/door.ts';

/** Bytes that can be sent more than once. */
export interface Body {
  size: number;
  open(): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface Reply {
  status: number;
  headers: Headers;
  /** Must be read to its end or closed with `return`, so that curl exits. */
  body: AsyncGenerator<Buffer>;
}

/** An option of curl by its long name, and its value if it takes one. */
export type Setting = readonly [option: string, value?: string];

const LONGEST_HEAD = 1 << 20;
/** Up to this size curl holds a body in memory, so that it can send it again to answer a challenge. */
const LARGEST_HELD_BODY = 8 << 20;

const ALWAYS: Setting[] = [
  ['silent'],
  ['show-error'],
  ['include'],
  ['globoff'],
  ['no-buffer'],
  ['suppress-connect-headers'],
  ['proto', '=http,https'],
  ['connect-timeout', '10'],
  ['speed-time', '60'],
  ['header', 'Expect:'],
];

/** Settings come first on stdin, up to an empty line, so that no credential appears in the process list. */
const SCRIPT = `command -v curl >/dev/null || { echo 'curl is not installed' >&2; exit 127; }
settings=
while IFS= read -r line && [ -n "$line" ]; do settings="$settings$line
"; done
exec curl -q -K /dev/fd/3 3<<END
$settings
END`;

/** Makes one request with curl beyond the door. Does not follow redirects. */
export async function exchange(door: Door, settings: readonly Setting[], body?: Body): Promise<Reply> {
  const lines = [...ALWAYS, ...settings, ...sending(body)].map(([option, value]) =>
    value === undefined ? `${option}\n` : `${option} = "${escaped(value)}"\n`,
  );
  async function* input(): AsyncIterable<Uint8Array> {
    yield Buffer.from(`${lines.join('')}\n`);
    for await (const piece of body?.open() ?? []) yield Buffer.from(piece);
  }
  return parse(plainErrors(door.stream(['sh', '-c', SCRIPT], { input: input() })));
}

function sending(body: Body | undefined): Setting[] {
  if (body === undefined) return [];
  if (body.size <= LARGEST_HELD_BODY) return [['data-binary', '@-']];
  return [
    ['upload-file', '-'],
    ['header', `Content-Length: ${body.size}`],
    ['header', 'Transfer-Encoding:'],
  ];
}

/** Rejects line breaks, which would allow header injection. */
function escaped(value: string): string {
  if (/[\r\n\0]/.test(value)) throw new Error('a header or an address has a line break in it');
  return value.replace(/["\\]/g, '\\$&');
}

async function* plainErrors(output: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* output;
  } catch (error) {
    const [, cause] = /^sh exited with \d+: (.+)/.exec((error as Error).message) ?? [];
    throw cause ? new Error(cause) : error;
  }
}

async function parse(output: AsyncGenerator<Buffer>): Promise<Reply> {
  let held: Buffer = Buffer.alloc(0);
  const more = async (): Promise<boolean> => {
    const { done, value } = await output.next();
    if (!done) held = Buffer.concat([held, value]);
    return !done;
  };
  const refuse = async (): Promise<never> => {
    await output.return(undefined);
    throw new Error("the server's answer is not HTTP");
  };
  for (;;) {
    const end = /\r?\n\r?\n/.exec(held.toString('latin1'));
    if (!end && held.length <= LONGEST_HEAD && (await more())) continue;
    if (!end) return refuse();
    const [first = '', ...lines] = held.toString('latin1', 0, end.index).split(/\r?\n/);
    held = held.subarray(end.index + end[0].length);
    const status = Number(/^HTTP\/\S+ (\d{3})\b/.exec(first)?.[1]);
    if (Number.isNaN(status)) return refuse();
    // curl prints the head of a challenge that it goes on to answer.
    const challenge = status === 401 || status === 407;
    while (challenge && held.length < 5 && (await more()));
    if (status < 200 || (challenge && held.toString('latin1', 0, 5) === 'HTTP/')) continue;

    const headers = new Headers();
    for (const line of lines) {
      const [, name, value = ''] = /^([\w-]+):([^\0\r]*)$/.exec(line) ?? [];
      if (name) headers.append(name, value);
    }
    const body = rest(held, output);
    // Start the generator now, since an unstarted one would skip its `finally`.
    await body.next();
    return { status, headers, body };
  }
}

async function* rest(start: Buffer, output: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield Buffer.alloc(0);
    yield start;
    yield* output;
  } finally {
    await output.return(undefined);
  }
}
