import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PendingChange, Policy, PolicyDocument } from '../../../../shared/protocol/backups/policy.ts';
import { exchange, type Failure, type Options } from '../api.ts';
import { count, moment } from '../format.ts';
import { useLoad } from '../load.ts';
import { viewer } from '../session/state.ts';
import { recall, remember } from '../store.ts';
import { Card, Notice, Page, Prose } from '../ui/layout.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { announce } from '../ui/toast.tsx';
import { Control } from './control.tsx';
import { applyEdits, changesBetween, type Edits, type Typed, typedIn } from './draft.ts';
import { Changes, Review } from './review.tsx';
import { GROUPS } from './settings.ts';

interface Version {
  policy: Policy;
  pending: PendingChange[];
  etag: string;
}

/** Unsaved edits, which survive a reload or a visit to another page. `began` is the policy at the first edit. */
interface Draft {
  org: string;
  began: Policy;
  edits: Edits;
}

async function version(method: 'GET' | 'PUT', options: Options = {}): Promise<Version> {
  const { value, headers } = await exchange<PolicyDocument>(method, 'policy', options);
  const { pending = [], ...policy } = value;
  return { policy, pending, etag: headers.get('etag') ?? '' };
}

export function PolicyPage(): JSX.Element {
  const load = useLoad((signal) => version('GET', { signal }));
  return (
    <Page title="Policy" about="It applies to every member. You review a change before it is saved.">
      <Loaded load={load}>{(first) => <Form first={first} />}</Loaded>
    </Page>
  );
}

function Form({ first }: { first: Version }): JSX.Element {
  const { org } = viewer();
  const [current, setCurrent] = useState(first);
  const [draft, setDraft] = useState(() => [recall<Draft>('policy')].find((saved) => saved?.org === org));
  const [reviewing, setReviewing] = useState(false);
  const overtaken = useRef<HTMLDivElement>(null);
  const { began = current.policy, edits = {} } = draft ?? {};
  const { policy: wanted, errors } = applyEdits(current.policy, edits);
  const mine = wanted ? changesBetween(current.policy, wanted) : [];
  // A draft that changes nothing, as after a save whose response was lost, cannot conflict with other changes.
  const unsaved = mine.length > 0 || !wanted;
  const theirs = unsaved ? changesBetween(began, current.policy) : [];
  useLayoutEffect(() => remember('policy', draft), [draft]);
  useEffect(() => overtaken.current?.focus(), [current]);

  const save = async (): Promise<void> => {
    const saved = await version('PUT', { body: wanted, headers: { 'if-match': current.etag } }).catch(
      (failure: Failure) => {
        if (failure.code !== 'precondition-failed') throw failure;
      },
    );
    setCurrent(saved ?? (await version('GET')));
    setReviewing(false);
    if (!saved) return;
    setDraft(undefined);
    announce('The policy is saved.');
  };
  const edit = (name: string, value: Typed): void =>
    setDraft({ org, began: unsaved ? began : current.policy, edits: { ...edits, [name]: value } });
  const review = (event: Event): void => {
    event.preventDefault();
    if (wanted) setReviewing(mine.length > 0);
    else document.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  };

  return (
    <>
      {theirs.length > 0 && (
        <div class="card" ref={overtaken} tabIndex={-1}>
          <Notice tone="bad">
            Someone else made these changes while you were editing. Yours are not saved. They are still in the form, on
            top of theirs: review them again.
          </Notice>
          <Changes changes={theirs} />
        </div>
      )}
      {current.pending.map(({ effectiveAt, meanwhile }) => (
        <Notice key={effectiveAt} tone="plain">
          {`A shortening is waiting. Until ${moment(effectiveAt)}, backups are also kept by the earlier settings (${count(meanwhile.days, 'day')} by default).`}
        </Notice>
      ))}
      <form class="stack" noValidate onSubmit={review}>
        {GROUPS.map(({ title, about, settings }) => (
          <Card key={title} title={title} about={<Prose text={about} />}>
            <div class="padded settings">
              {settings.map((setting) => (
                <Control
                  key={setting.name}
                  setting={setting}
                  value={edits[setting.name] ?? typedIn(current.policy, setting)}
                  error={errors[setting.name]}
                  onChange={(value) => edit(setting.name, value)}
                />
              ))}
            </div>
          </Card>
        ))}
        {unsaved && (
          <div class="unsaved row">
            <span class="grow" role="status">
              {wanted
                ? `${count(mine.length, 'change')}, not saved`
                : (errors[''] ?? `${count(Object.keys(errors).length, 'setting')} to correct`)}
            </span>
            <button type="button" onClick={() => setDraft(undefined)}>
              Discard
            </button>
            <button type="submit" class="primary">
              Review changes
            </button>
          </div>
        )}
      </form>
      {reviewing && wanted && (
        <Review before={current.policy} after={wanted} save={save} onClose={() => setReviewing(false)} />
      )}
    </>
  );
}
