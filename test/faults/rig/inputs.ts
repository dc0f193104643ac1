import fs from 'node:fs';
import path from 'node:path';

/** As a new file, because some file systems sync one that is written over. */
export function put(file: string, input: Buffer | string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.rmSync(file, { force: true });
  fs.writeFileSync(file, input);
}

/** A reader that finds its input in a file. */
export function inFile(file: string, read: () => unknown) {
  return (input: Buffer) => {
    put(file, input);
    return read();
  };
}

/** A door beyond which every program prints this. */
export const printing = (stdout: Buffer) =>
  ({
    hops: [],
    env: {},
    cwd: '/',
    signal: new AbortController().signal,
    run: async () => ({ status: 0, stdout, stderr: '' }),
    async *stream() {
      yield stdout;
    },
  }) as never;
