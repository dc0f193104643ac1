import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Health } from '../../../../shared/protocol/health.ts';
import { request } from '../api.ts';
import { useAction, useLoad } from '../load.ts';
import { Command } from '../ui/command.tsx';
import { Field } from '../ui/field.tsx';
import { Prose } from '../ui/layout.tsx';
import { signIn } from './sign-in.ts';

const TOKENS = {
  machine:
    'This console has only the backups on this machine, so no token of a shared service works. `unregret token create --member local --role admin` makes one that does.',
  shared: "An admin's or an agent's token from this service, such as your `UNREGRET_TOKEN`. A writer's cannot sign in.",
};

export function SignInForm(): JSX.Element {
  const [text, setText] = useState('');
  const action = useAction();
  const health = useLoad((signal) => request<Health>('GET', 'health', { signal, token: null })).value;
  return (
    <form class="stack" onSubmit={action.on(() => signIn(text))}>
      <p class="quiet">On a machine where unregret is set up, this opens the console signed in:</p>
      <Command text="unregret console" />
      <Field label="Or paste its link, or a token" error={action.failure?.message}>
        {(tie) => (
          <input
            {...tie}
            type="password"
            autocomplete="off"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        )}
      </Field>
      {health && (
        <p class="quiet small">
          <Prose text={TOKENS[health.machine ? 'machine' : 'shared']} />
        </p>
      )}
      <button type="submit" class="primary" aria-busy={action.busy}>
        Sign in
      </button>
    </form>
  );
}
