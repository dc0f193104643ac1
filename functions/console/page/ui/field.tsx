import type { ComponentChildren, JSX } from 'preact';
import { useId } from 'preact/hooks';
import { Prose } from './layout.tsx';

/** The attributes that tie a control to its label, hint and error. */
interface Tie {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

interface Props {
  label: string;
  hint?: string;
  error?: string;
  children: (tie: Tie) => ComponentChildren;
}

export function Field({ label, hint, error, children }: Props): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-note`, 'aria-invalid': error !== undefined })}
      <Note id={`${id}-note`} hint={hint} error={error} />
    </div>
  );
}

export function Note({ id, hint, error }: { id: string; hint?: string; error?: string }): JSX.Element {
  return (
    <div id={id} class={error ? 'note error' : 'note'} aria-live="polite">
      {(error ?? hint) && <Prose text={error ?? hint ?? ''} />}
    </div>
  );
}

interface ControlProps<Value> extends Omit<Props, 'children'> {
  value: Value;
  onChange(value: Value): void;
}

export function TextField({ value, onChange, ...field }: ControlProps<string>): JSX.Element {
  return (
    <Field {...field}>
      {(tie) => (
        <input
          {...tie}
          type="text"
          spellcheck={false}
          value={value}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      )}
    </Field>
  );
}

export function Choice({
  value,
  onChange,
  options,
  ...field
}: ControlProps<string> & { options: [value: string, name: string][] }): JSX.Element {
  return (
    <Field {...field}>
      {(tie) => (
        <select {...tie} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
          {options.map(([option, name]) => (
            <option key={option} value={option}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Check({ label, value, onChange }: ControlProps<boolean>): JSX.Element {
  return (
    <label class="check">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}
