import type { ComponentChildren, JSX } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { useAction } from '../load.ts';
import { Problem } from './loaded.tsx';

interface Props {
  title: string;
  /** Without this handler, the dialog cannot be dismissed. */
  onClose?(): void;
  children: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. The browser traps the focus, and restores it afterwards. */
export function Dialog({ title, onClose, children }: Props): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  const closed = (): void => {
    // `close` also fires after the dialog is removed, as when another dialog replaces it.
    if (!element.current?.isConnected) return;
    if (onClose) onClose();
    else element.current.showModal();
  };
  return (
    <dialog ref={element} aria-labelledby={id} onClose={closed}>
      <div class="stack">
        <h2 id={id}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmProps extends Required<Props> {
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** The action to confirm. If it fails, the dialog stays open and shows the error. */
  run(): Promise<unknown>;
}

export function Confirm({ verb, danger, disabled, run, children, ...dialog }: ConfirmProps): JSX.Element {
  const action = useAction();
  return (
    <Dialog {...dialog}>
      <form class="stack" noValidate onSubmit={action.on(run)}>
        {children}
        <Problem failure={action.failure} />
        <div class="row end">
          <button type="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button type="submit" class={danger ? 'danger' : 'primary'} disabled={disabled} aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
