import { quietly } from '../../errors.ts';
import { readFileSync, real } from './disk.ts';
import { binding, bySymbol, hook, type Members } from './hooks.ts';

const PEM_FILE = /\.(?:pem|crt|cert?|key|ca)$/i;
const MOST_FILES = 64;

/** Node takes certificates as text, and a capture needs their files. So the probe remembers which were read. */
const opened = new Set<string>();
const found = new Map<string, string | undefined>();

export interface TlsSettings {
  insecure?: boolean;
  cacert?: string;
  cert?: string;
  key?: string;
}

export function watchTlsFiles(): void {
  for (const name of ['open', 'openFileHandle', 'readFileUtf8']) {
    hook(binding('fs'), name, {
      before([file]) {
        if (typeof file === 'string' && PEM_FILE.test(file) && opened.size < MOST_FILES) opened.add(real(file));
      },
    });
  }
}

/** How a `TLSSocket` checks its server, and proves itself. */
export function tlsSettings(socket: Members): TlsSettings {
  const { rejectUnauthorized, ca, cert, key } = bySymbol(socket, 'connect-options') ?? {};
  return {
    insecure: rejectUnauthorized === false || undefined,
    cacert: fileOf(ca),
    cert: fileOf(cert),
    key: fileOf(key),
  };
}

function fileOf(given: unknown): string | undefined {
  if (!given) return undefined;
  const texts = [given].flat().map((each) => String(each).trim());
  const id = texts.join();
  const holds = (file: string): boolean => quietly(() => texts.includes(readFileSync(file, 'utf8').trim())) === true;
  if (!found.has(id)) found.set(id, [...opened].find(holds));
  return found.get(id);
}
