import type { ComponentChildren, JSX } from 'preact';

interface Props {
  label: string;
  /** A name that ends in `>` is aligned to the right. */
  columns: string[];
  children: ComponentChildren;
}

/** A table whose children are one or more `tbody`. On a narrow screen it scrolls, also by keyboard. */
export function Table({ label, columns, children }: Props): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what takes the focus
    <div class="scroll" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((name) => (
              <th key={name} scope="col" class={name.endsWith('>') ? 'right' : undefined}>
                {name.replace(/>$/, '')}
              </th>
            ))}
          </tr>
        </thead>
        {children}
      </table>
    </div>
  );
}
