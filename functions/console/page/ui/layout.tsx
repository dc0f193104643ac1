import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { printable } from '../../../../shared/privacy/printable.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

interface Titled {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, about, actions, children }: Titled): JSX.Element {
  useEffect(() => {
    document.title = `${title} · unregret`;
  }, [title]);
  return (
    <div class="page">
      <div class="heading">
        <div>
          <h1>{title}</h1>
          {about && <p class="quiet">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function Card({ title, about, actions, children }: Titled): JSX.Element {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="heading">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p class="quiet small">{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {typeof children === 'string' ? <Prose text={children} /> : children}
    </div>
  );
}

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A call or a prompt, whole. A long one scrolls, also by keyboard, so that what follows it stays in reach. */
export function LongText({ text }: { text: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what takes the focus
    <code class="title" tabIndex={0}>
      {printable(text.replaceAll('\r\n', '\n'))}
    </code>
  );
}

/** Renders one of unregret's own messages, in which backquotes mark a command. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <span>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</span>;
}
