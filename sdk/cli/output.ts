import { createInterface } from 'node:readline/promises';
import { printable } from '../../shared/privacy/printable.ts';
import { Progress } from './progress.ts';

/** A command's results go to standard output, as text or as JSON. All else goes to standard error. */
export class Output {
  #progress: Progress | undefined;

  constructor(readonly json: boolean) {}

  /** Shows how far long work has got, if a person is watching. */
  async showingProgress<T>(work: () => T): Promise<Awaited<T>> {
    if (process.stderr.isTTY && !this.json) this.#progress = new Progress((text) => process.stderr.write(text), size);
    try {
      return await work();
    } finally {
      this.#progress?.end();
    }
  }

  get interactive(): boolean {
    return !this.json && process.stdin.isTTY === true && process.stderr.isTTY === true;
  }

  /** The result: `value` under `--json`, and otherwise these lines. */
  result(value: unknown, lines: string | string[] | (() => string[])): void {
    if (this.json) process.stdout.write(`${JSON.stringify(value)}\n`);
    else this.text(typeof lines === 'function' ? lines() : lines);
  }

  /** Lines that only a person needs. */
  text(lines: string | string[]): void {
    this.#progress?.clear();
    if (!this.json && lines.length > 0) process.stdout.write(`${printable([lines].flat().join('\n'))}\n`);
  }

  warn(message: string): void {
    this.#progress?.clear();
    process.stderr.write(`${printable(message)}\n`);
  }

  /** A document for other programs. Only a terminal gets its control characters spelled out. */
  verbatim(text: string): void {
    this.#progress?.clear();
    process.stdout.write(process.stdout.isTTY ? printable(text) : text);
  }

  /** `undefined` if the person closes the input. */
  async ask(question: string): Promise<string | undefined> {
    this.#progress?.clear();
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
    const answer = await Promise.race([terminal.question(`${question} `).catch(() => undefined), closed]);
    terminal.close();
    return answer?.trim();
  }

  async confirm(question: string): Promise<boolean> {
    return /^y(es)?$/i.test((await this.ask(`${question} [y/N]`)) ?? '');
  }
}

/** Columns, of which the last is not padded. */
export function table(rows: string[][], indent = ''): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll('\n', String.raw`\n`)));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return cells.map((row) => (indent + row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ')).trimEnd());
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}

/** In the local time zone, in a form that `--at` takes. */
export function when(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
