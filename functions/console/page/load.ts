import { useEffect, useRef, useState } from 'preact/hooks';
import { MAX_PAGE_ITEMS, type Page } from '../../../shared/protocol/paging.ts';
import type { Failure } from './api.ts';
import { place } from './place.ts';
import { session, viewer } from './session/state.ts';

const PAGE = 50;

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

export interface Paged<List> extends Load<List> {
  more(): void;
}

/**
 * A list that grows by a page of items. A page may be empty and not the last, so it fetches until it has enough. After
 * Back, or when `round` changes, it shows the list as it was left, until as much has been loaded anew.
 */
export function usePaged<List extends Page<unknown>>(
  page: (cursor: string | undefined, limit: number, signal: AbortSignal) => Promise<List>,
  filters: string,
  round = 0,
): Paged<List> {
  const { kept } = place.value;
  const key = `${viewer().org} ${viewer().member} ${viewer().role} ${filters}`;
  const held = useRef<{ key: string; round: number; wanted: number; list?: List; left?: List }>(undefined);
  if (held.current?.key !== key || held.current.round !== round) {
    const left = kept.list?.key === key ? (kept.list.value as List) : undefined;
    held.current = { key, round, wanted: Math.max(PAGE, left?.items.length ?? 0), left };
  }
  const mine = held.current;
  const load = useLoad<List>(async (signal, show) => {
    while (!mine.list || (mine.list.cursor && mine.list.items.length < mine.wanted)) {
      const wanted = Math.min(mine.wanted - (mine.list?.items.length ?? 0), MAX_PAGE_ITEMS);
      mine.list = joined(mine.list, await page(mine.list?.cursor, wanted, signal));
      if (!mine.left) show(mine.list);
    }
    return mine.list;
  }, `${key} ${round}`);
  const value = load.value ?? mine.left;
  if (value) kept.list = { key, value };
  const more = (): void => {
    mine.wanted = (value?.items.length ?? 0) + PAGE;
    load.reload();
  };
  return { ...load, value, more };
}

/** Two pages as one: the later page's cursor, and each of their arrays joined. */
function joined<List extends Page<unknown>>(earlier: List | undefined, later: List): List {
  const arrays = Object.entries(earlier ?? {}).filter(([, value]) => Array.isArray(value));
  const longer = arrays.map(([name, value]) => [name, value.concat(later[name as keyof List] ?? [])]);
  return { ...later, ...Object.fromEntries(longer) };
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
