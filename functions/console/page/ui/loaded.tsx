import type { ComponentChildren, JSX } from 'preact';
import type { Page } from '../../../../shared/protocol/paging.ts';
import type { Failure } from '../api.ts';
import { number } from '../format.ts';
import type { Load, Paged } from '../load.ts';
import { Notice, Prose } from './layout.tsx';

export function Problem({ failure, retry }: { failure?: Failure; retry?: () => void }): JSX.Element | null {
  if (!failure) return null;
  return (
    <Notice tone="bad">
      <span>
        <Prose text={failure.message} />
        {failure.code === 'internal' && <> Request {failure.requestId}.</>}
      </span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

export function Loaded<Value>(props: {
  load: Load<Value>;
  children: (value: Value) => ComponentChildren;
}): JSX.Element {
  const { value, failure, reload } = props.load;
  return (
    <>
      <Problem failure={failure} retry={reload} />
      {value !== undefined ? props.children(value) : !failure && <Waiting>Loading…</Waiting>}
    </>
  );
}

export function Waiting({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="waiting" role="status">
      {children}
    </p>
  );
}

interface ListProps<Item> {
  list: Paged<Page<Item>>;
  empty: ComponentChildren;
  /** Tells from a cursor how far back a long search has come. */
  reached?(cursor: string): string;
  children: (items: Item[]) => ComponentChildren;
}

/** A paged list. It shows `empty` only once the last page has been read. */
export function PagedList<Item>({ list, empty, reached, children }: ListProps<Item>): JSX.Element {
  const { items = [], cursor } = list.value ?? {};
  const { busy, failure } = list;
  const looking = cursor && reached ? `Looking further back than ${reached(cursor)}…` : 'Looking…';
  return (
    <>
      {items.length > 0 ? children(items) : busy ? <Waiting>{looking}</Waiting> : !failure && empty}
      <Problem failure={failure} retry={list.reload} />
      {items.length > 0 && !failure && (
        <div class="foot">
          <span class="quiet small" role="status">
            {busy ? looking : cursor ? `The newest ${number(items.length)}` : `${number(items.length)} in all`}
          </span>
          {cursor && (
            <button type="button" aria-busy={busy} onClick={list.more}>
              Show older
            </button>
          )}
        </div>
      )}
    </>
  );
}
