import path from 'node:path';
import { quietly } from '../../errors.ts';
import type { Channel } from './channel.ts';
import { isLink, real } from './disk.ts';

/** How long a folder is trusted to lead where it did. Another process may put a link in its place. */
const TRUSTED_SECONDS = 0.1;

const { basename, dirname, isAbsolute, sep } = path;
const { uptime } = process;

/** A quick way past paths that are not reported. A package manager changes thousands of them, a folder at a time. */
export class SkippedFolders {
  readonly #real = new Map<string, string>();
  #until = 0;

  constructor(private readonly channel: Channel) {}

  /** Whether a path surely is not reported. With `follow`, it is no link either. */
  has(file: unknown, { follow = false, recursive = false } = {}): boolean {
    if (typeof file !== 'string' || !isAbsolute(file) || /[./\\]$/.test(file)) return false;
    if (uptime() > this.#until) this.forget();
    const folder = dirname(file);
    const leadsTo = this.#real.get(folder) ?? quietly(() => real(folder));
    if (leadsTo === undefined || !this.channel.skips(leadsTo + sep + basename(file), recursive)) return false;
    this.#real.set(folder, leadsTo);
    return !follow || !isLink(file);
  }

  forget(): void {
    this.#real.clear();
    this.#until = uptime() + TRUSTED_SECONDS;
  }
}
