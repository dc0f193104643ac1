import { useEffect, useState } from 'preact/hooks';

/** A value outside any component, which components follow with `useStore`. */
export class Store<Value> {
  readonly #listeners = new Set<(value: Value) => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  follow(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener);
    listener(this.value);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setSeen] = useState(store.value);
  useEffect(() => store.follow(setSeen), [store]);
  return store.value;
}

/** Stores a value, by default for the tab's lifetime. If the browser refuses storage, it is just lost on reload. */
export function remember(name: string, value: unknown, storage = (): Storage => sessionStorage): void {
  try {
    if (value === undefined) storage().removeItem(name);
    else storage().setItem(name, JSON.stringify(value));
  } catch {}
}

export function recall<Value>(name: string, storage = (): Storage => sessionStorage): Value | undefined {
  try {
    return JSON.parse(storage().getItem(name) ?? 'null') ?? undefined;
  } catch {
    return undefined;
  }
}
