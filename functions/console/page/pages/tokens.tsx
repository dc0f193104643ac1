import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isUsable, type Token } from '../../../../shared/protocol/access/token.ts';
import { request } from '../api.ts';
import { date } from '../format.ts';
import { href } from '../place.ts';
import { viewer } from '../session/state.ts';
import { Confirm } from '../ui/dialog.tsx';
import { Check } from '../ui/field.tsx';
import { Badge, Card, Notice } from '../ui/layout.tsx';
import { Shortened } from '../ui/shortened.tsx';
import { Table } from '../ui/table.tsx';
import { announce } from '../ui/toast.tsx';

const SOURCES = { person: 'Sign-in', job: 'CI job' };

export function Tokens({ tokens, onChange }: { tokens: Token[]; onChange(): void }): JSX.Element {
  const [all, setAll] = useState(false);
  const [chosen, choose] = useState<Token>();
  const shown = tokens
    .filter((token) => all || isUsable(token, Date.now()))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  const revoke = async ({ id, member }: Token): Promise<void> => {
    await request('DELETE', `tokens/${id}`);
    choose(undefined);
    announce(`The token of ${member} is revoked.`);
    onChange();
  };
  return (
    <Card
      title="Tokens"
      about="The service keeps a token's id, never the token."
      actions={<Check label="Include revoked and expired" value={all} onChange={setAll} />}
    >
      <Shortened all={shown} none="No token matches.">
        {(some) => (
          <Table label="Tokens" columns={['Member', 'Role', 'Id', 'From', 'Created', 'Expires', 'Action>']}>
            <tbody>
              {some.map((token) => (
                <Row key={token.id} token={token} onRevoke={() => choose(token)} />
              ))}
            </tbody>
          </Table>
        )}
      </Shortened>
      {chosen && (
        <Confirm
          title={`Revoke the token of ${chosen.member}?`}
          verb="Revoke token"
          danger
          run={() => revoke(chosen)}
          onClose={() => choose(undefined)}
        >
          <p>
            It stops working within 30 seconds, for good. Their backups stay, and new ones wait on their machine until
            it has another token.
          </p>
          {chosen.id === viewer().id && <Notice tone="warn">You are signed in with this token.</Notice>}
        </Confirm>
      )}
    </Card>
  );
}

function Row({ token, onRevoke }: { token: Token; onRevoke(): void }): JSX.Element {
  const { id, member, signIn } = token;
  const { id: own, machine } = viewer();
  return (
    <tr>
      <td class="wrap">
        {member} {id === own && <Badge>You</Badge>}
      </td>
      <td>{token.role}</td>
      <td class="mono tight">
        <a href={href('audit', { about: id })}>{id}</a>
      </td>
      <td class="tight">{signIn ? SOURCES[signIn] : 'Issued'}</td>
      <td class="tight">{date(token.createdAt)}</td>
      <td class="tight">{signIn === 'person' ? 'Renews' : machine && id === own ? 'Never' : date(token.expiresAt)}</td>
      <td class="right">
        {!isUsable(token, Date.now()) ? (
          <Badge>{token.revokedAt ? 'Revoked' : 'Expired'}</Badge>
        ) : (
          // Local mode has only this one token to back up with.
          <button
            type="button"
            class="small"
            disabled={machine && id === own}
            aria-label={`Revoke the token of ${member}`}
            onClick={onRevoke}
          >
            Revoke
          </button>
        )}
      </td>
    </tr>
  );
}
