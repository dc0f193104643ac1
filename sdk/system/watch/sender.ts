import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../doors/door.ts';
import { quietly } from '../errors.ts';
import { ownFolder } from '../home.ts';
import { processOf } from '../processes.ts';

/** The thread that reported an effect. */
export class Sender {
  /** A process that makes this file in unregret's own folder is unregret's, and may change what is there. */
  static readonly ANNOUNCEMENT = '/own-process';

  constructor(readonly thread: number) {}

  get process(): number {
    const status = quietly(() => fs.readFileSync(`/proc/${this.thread}/status`, 'utf8')) ?? '';
    return Number(/^Tgid:\s*(\d+)/m.exec(status)?.[1] ?? this.thread);
  }

  get program(): string {
    return processOf(this.thread)?.name ?? '';
  }
}

/** Tells any watch around this process that it is unregret's own. The kernel may watch it whatever its variables say. */
export function announce(env: Env): void {
  const file = (): string => path.join(ownFolder(env), Sender.ANNOUNCEMENT);
  // Only the second of these finds a file, and so waits until the watch has taken note.
  quietly(() => fs.writeFileSync(file(), ''));
  quietly(() => fs.unlinkSync(file()));
}
