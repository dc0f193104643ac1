import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type * as z from 'zod';
import { printable } from '../../../../shared/privacy/printable.ts';
import { capital, period } from '../format.ts';
import { place, type Query, refine } from '../place.ts';
import { useStore } from '../store.ts';
import { Choice, Field } from './field.tsx';
import { Notice } from './layout.tsx';

const PAUSE_MILLISECONDS = 250;

/** Each filter is one URL parameter, so a filtered list can be linked to. */
interface Props {
  name: string;
  label: string;
}

/** The filters whose names in the address are not their labels. */
const LABELS: Record<string, string> = { text: 'Search', only: 'Show', tier: 'Method' };

/** A filter that the service would refuse, and why in plain words. */
interface Fault {
  name: string;
  message: string;
}

/** Checks the address's filters by the service's own schema. `filter` has them as they would be sent. */
export function faultsOf(schema: z.ZodType, filter: object, query: Query): Fault[] {
  const { since, until } = period(query);
  const faults = (schema.safeParse(filter).error?.issues ?? []).map(({ path, message }) => ({
    name: String(path[0]),
    message,
  }));
  if (query.from && !since) faults.push({ name: 'from', message: 'is not a date' });
  if (query.to && !until) faults.push({ name: 'to', message: 'is not a date' });
  if (since && until && since > until) faults.push({ name: 'to', message: 'is before the From date' });
  return faults.filter(({ name }, at) => faults.findIndex((other) => other.name === name) === at);
}

export function Faults({ faults }: { faults: Fault[] }): JSX.Element {
  const { query } = useStore(place);
  return (
    <>
      {faults.map(({ name, message }) => (
        <Notice key={name} tone="warn">
          <span>
            {LABELS[name] ?? capital(name)} “{printable(query[name]?.slice(0, 40) ?? '')}” {message}.
          </span>
          <button type="button" onClick={() => refine({ [name]: '' })}>
            Clear {LABELS[name] ?? capital(name)}
          </button>
        </Notice>
      ))}
    </>
  );
}

export function TextFilter({
  name,
  label,
  placeholder = 'Any',
  known = [],
}: Props & { placeholder?: string; known?: string[] }): JSX.Element {
  const applied = useStore(place).query[name] ?? '';
  const [text, setText] = useState(applied);
  const timer = useRef(0);
  useEffect(() => setText((typed) => (typed.trim() === applied ? typed : applied)), [applied]);
  useEffect(() => () => clearTimeout(timer.current), []);
  const type = (typed: string): void => {
    setText(typed);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => refine({ [name]: typed.trim() }), PAUSE_MILLISECONDS);
  };
  return (
    <Field label={label}>
      {({ id }) => (
        <>
          <input
            id={id}
            name={name}
            type="search"
            list={known.length > 0 ? `${id}-known` : undefined}
            maxLength={200}
            autocomplete="off"
            spellcheck={false}
            placeholder={placeholder}
            value={text}
            onInput={(event) => type(event.currentTarget.value)}
          />
          <datalist id={`${id}-known`}>
            {[...new Set(known)].map((value) => (
              <option key={value} value={value} />
            ))}
          </datalist>
        </>
      )}
    </Field>
  );
}

export function ChoiceFilter({ name, label, options }: Props & { options: [string, string][] }): JSX.Element {
  const value = useStore(place).query[name] ?? '';
  return (
    <Choice
      label={label}
      value={value}
      options={[['', 'Any'], ...options]}
      onChange={(chosen) => refine({ [name]: chosen })}
    />
  );
}

export function DayFilter({ name, label }: Props): JSX.Element {
  const value = useStore(place).query[name] ?? '';
  return (
    <Field label={label}>
      {({ id }) => (
        <input
          id={id}
          type="date"
          max="9999-12-31"
          value={value}
          onChange={(event) => refine({ [name]: event.currentTarget.value })}
        />
      )}
    </Field>
  );
}

export function Tabs({ name, label, options }: Props & { options: [string, string][] }): JSX.Element {
  const value = useStore(place).query[name] ?? '';
  return (
    <fieldset class="tabs" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => refine({ [name]: option })}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
