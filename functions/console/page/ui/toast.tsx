import type { JSX } from 'preact';
import { Store, useStore } from '../store.ts';

const SHOWN_MILLISECONDS = 5000;

const message = new Store('');
let timer = 0;

/** Shows a success toast. Failures are shown in place instead, and stay visible. */
export function announce(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => message.set(''), SHOWN_MILLISECONDS);
}

export function Toast(): JSX.Element {
  const text = useStore(message);
  return <div role="status">{text && <p class="toast">{text}</p>}</div>;
}
