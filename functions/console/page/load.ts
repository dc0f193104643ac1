import { useEffect, useRef, useState } from 'preact/hooks';
import type { Page } from '../../../shared/protocol/paging.ts';
import type { Failure } from './api.ts';
import { session } from './session/state.ts';

interface Progress<Value> {
  value?: Value;
  failure?: Failure;
  busy: boolean;
}

export interface Load<Value> extends Progress<Value> {
  /** Loads again. The old value stays on screen until the new one arrives. */
  reload(): void;
}

/** Loads again when `key` changes, and after a sign-in if it had failed. `show` puts up a part before the whole. */
export function useLoad<Value>(
  load: (signal: AbortSignal, show: (part: Value) => void) => Promise<Value>,
  key = '',
): Load<Value> {
  const [state, setState] = useState<Progress<Value> & { key: string }>({ key, busy: true });
  const [turn, setTurn] = useState(0);
  const reload = (): void => setTurn((last) => last + 1);
  useEffect(() => {
    const control = new AbortController();
    const put = (next: Progress<Value>): void => {
      if (!control.signal.aborted)
        setState((last) => ({ key, value: last.key === key ? last.value : undefined, ...next }));
    };
    put({ busy: true });
    load(control.signal, (value) => put({ value, busy: true })).then(
      (value) => put({ value, busy: false }),
      (failure) => put({ failure, busy: false }),
    );
    return () => control.abort();
  }, [key, turn]);
  useEffect(() => {
    const failedWith = session.value.visit;
    return state.failure && session.follow(({ visit }) => visit && visit !== failedWith && reload());
  }, [state.failure]);
  return state.key === key ? { ...state, reload } : { busy: true, reload };
}

export interface Paged<Item> extends Load<Page<Item>> {
  more(): void;
}

/** A list that grows by `size` items. A page may be empty and not the last, so it fetches until it has enough. */
export function usePaged<Item>(
  page: (cursor: string | undefined, limit: number, signal: AbortSignal) => Promise<Page<Item>>,
  key: string,
  size = 50,
): Paged<Item> {
  const held = useRef<{ key: string; wanted: number; list?: Page<Item> }>({ key, wanted: size });
  if (held.current.key !== key) held.current = { key, wanted: size };
  const mine = held.current;
  const load = useLoad<Page<Item>>(async (signal, show) => {
    while (!mine.list || (mine.list.cursor && mine.list.items.length < mine.wanted)) {
      const { items = [], cursor } = mine.list ?? {};
      const next = await page(cursor, mine.wanted - items.length, signal);
      mine.list = { items: [...items, ...next.items], cursor: next.cursor };
      show(mine.list);
    }
    return mine.list;
  }, key);
  const more = (): void => {
    mine.wanted = (mine.list?.items.length ?? 0) + size;
    load.reload();
  };
  return { ...load, more };
}

export interface Action {
  busy: boolean;
  failure?: Failure;
  /** Wraps `work` as an event handler that ignores events while the previous run is in progress. */
  on(work: () => Promise<unknown>): (event: Event) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<Progress<never>>({ busy: false });
  const working = useRef(false);
  const on: Action['on'] = (work) => async (event) => {
    event.preventDefault();
    if (working.current) return;
    working.current = true;
    setState({ busy: true });
    const failure = await work().then(
      () => undefined,
      (error: Failure) => error,
    );
    working.current = false;
    setState({ busy: false, failure });
  };
  return { ...state, on };
}
