import { MessageChannel } from 'node:worker_threads';

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees a buffer now, and leaves every view of it empty. Otherwise each 30 MB or so of them costs a full garbage
 * collection, which for a large file adds up to more than its compression.
 */
export function release({ buffer }: Uint8Array): void {
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}
