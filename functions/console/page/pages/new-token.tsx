import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { DEFAULT_TOKEN_DAYS, type IssuedToken, NewToken, type Role } from '../../../../shared/protocol/access/token.ts';
import { request } from '../api.ts';
import { capital } from '../format.ts';
import { Command } from '../ui/command.tsx';
import { Confirm, Dialog } from '../ui/dialog.tsx';
import { Choice, TextField } from '../ui/field.tsx';

const ROLES: Record<Role, string> = {
  agent: 'Agent: stores and restores its own backups',
  writer: 'Writer: only stores, as for CI',
  admin: 'Admin: reads all backups, and governs',
};

export function NewTokenDialog({ onCreated, onClose }: { onCreated(): void; onClose(): void }): JSX.Element {
  const [member, setMember] = useState('');
  const [role, setRole] = useState('agent');
  const [days, setDays] = useState(String(DEFAULT_TOKEN_DAYS));
  const [tried, setTried] = useState(false);
  const [issued, setIssued] = useState<IssuedToken>();
  const { data: body, error } = NewToken.safeParse({ member: member.trim(), role, days: Number(days) });
  const errorOf = (name: string): string | undefined => {
    const issue = error?.issues.find(({ path }) => tried && path[0] === name);
    return issue && `${capital(issue.message)}.`;
  };
  const create = async (): Promise<void> => {
    setTried(true);
    if (!body) return;
    setIssued(await request<IssuedToken>('POST', 'tokens', { body }));
    onCreated();
  };

  if (issued) {
    return (
      <Dialog title={`The token of ${body?.member}`} onClose={onClose}>
        <p>It is shown only now. On their machine, it goes in place of TOKEN.</p>
        <Command text={issued.token} />
        <Command text={`unregret init --url ${location.origin}${location.pathname.replace(/\/$/, '')} --token TOKEN`} />
        <div class="row end">
          <button type="button" class="primary" onClick={onClose}>
            Done
          </button>
        </div>
      </Dialog>
    );
  }
  return (
    <Confirm title="New token" verb="Create token" run={create} onClose={onClose}>
      <TextField
        label="Member"
        hint="A name or an address, with no spaces."
        value={member}
        error={errorOf('member')}
        onChange={setMember}
      />
      <Choice
        label="Role"
        hint={role === 'admin' ? 'Keep it off machines where agents run.' : undefined}
        value={role}
        options={Object.entries(ROLES)}
        onChange={setRole}
      />
      <TextField label="Days until it expires" value={days} error={errorOf('days')} onChange={setDays} />
    </Confirm>
  );
}
