import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { MemberClient } from '../../../../shared/protocol/access/member.ts';
import { isUsable, type Token } from '../../../../shared/protocol/access/token.ts';
import type { MemberUsage } from '../../../../shared/protocol/backups/usage.ts';
import { everything } from '../api.ts';
import { count, moment, number, size } from '../format.ts';
import { useLoad } from '../load.ts';
import { href, place } from '../place.ts';
import { useStore } from '../store.ts';
import { TextFilter } from '../ui/filter.tsx';
import { Badge, Card, Page } from '../ui/layout.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Shortened } from '../ui/shortened.tsx';
import { Table } from '../ui/table.tsx';
import { NewTokenDialog } from './new-token.tsx';
import { Tokens } from './tokens.tsx';

interface Member {
  name: string;
  roles: Set<string>;
  clients: MemberClient[];
  storedBytes: number;
}

export function Members(): JSX.Element {
  const wanted = useStore(place).query.member?.toLowerCase() ?? '';
  const [creating, setCreating] = useState(false);
  const load = useLoad((signal) =>
    Promise.all([
      everything<Token>('tokens', { signal, query: { all: true } }),
      everything<MemberClient>('members', { signal }),
      everything<MemberUsage>('usage/members', { signal }),
    ]),
  );
  const isWanted = (name: string): boolean => name.toLowerCase().includes(wanted);
  const create = (
    <button type="button" class="primary" onClick={() => setCreating(true)}>
      New token
    </button>
  );
  return (
    <Page
      title="Members"
      about="Give each person or job a token of their own. Backups outlast their member's tokens."
      actions={create}
    >
      <search class="filters narrow">
        <TextFilter name="member" label="Find a member" placeholder="A part of the name" />
      </search>
      <Loaded load={load}>
        {([tokens, clients, usage]) => (
          <>
            <Card
              title="Installations"
              about="As each client last reported. One that cannot reach the service cannot say so."
            >
              <Shortened
                all={gather(tokens, clients, usage).filter(({ name }) => isWanted(name))}
                none="No member has such a name."
              >
                {(members) => (
                  <Table label="Members" columns={['Member', 'Roles', 'Clients', 'Last hook', 'Uploads', 'Stored>']}>
                    <tbody>
                      {members.map((member) => (
                        <Row key={member.name} {...member} />
                      ))}
                    </tbody>
                  </Table>
                )}
              </Shortened>
            </Card>
            <Tokens tokens={tokens.filter(({ member }) => isWanted(member))} onChange={load.reload} />
          </>
        )}
      </Loaded>
      {creating && <NewTokenDialog onCreated={load.reload} onClose={() => setCreating(false)} />}
    </Page>
  );
}

function Row({ name, roles, clients, storedBytes }: Member): JSX.Element {
  const hook = clients.flatMap(({ lastHook }) => lastHook ?? []).sort((a, b) => b.at.localeCompare(a.at))[0];
  const waiting = clients.reduce((sum, { pending }) => sum + pending.backups, 0);
  const versions = [...new Set(clients.map(({ version }) => version))].join(', ');
  return (
    <tr>
      <td class="wrap">
        <a href={href('', { member: name })}>{name}</a>
      </td>
      <td>{[...roles].sort().join(', ') || <span class="quiet">No token</span>}</td>
      <td>
        {clients.length > 0 ? (
          `${number(clients.length)}, on ${versions}`
        ) : (
          <span class="quiet">None has reported</span>
        )}
      </td>
      <td>{hook ? `${moment(hook.at)}, ${hook.harness}` : '–'}</td>
      <td>
        {waiting > 0 ? (
          <Badge tone="warn">{count(waiting, 'backup')} waiting</Badge>
        ) : clients.length > 0 ? (
          <Badge tone="good">Up to date</Badge>
        ) : (
          '–'
        )}
      </td>
      <td class="right">{size(storedBytes)}</td>
    </tr>
  );
}

function gather(tokens: Token[], clients: MemberClient[], usage: MemberUsage[]): Member[] {
  const members = new Map<string, Member>();
  const named = (name: string): Member => {
    const member = members.get(name) ?? { name, roles: new Set(), clients: [], storedBytes: 0 };
    members.set(name, member);
    return member;
  };
  for (const token of tokens) if (isUsable(token, Date.now())) named(token.member).roles.add(token.role);
  for (const client of clients) named(client.member).clients.push(client);
  for (const { member, storedBytes } of usage) named(member).storedBytes = storedBytes;
  return [...members.values()].sort((a, b) => a.name.localeCompare(b.name));
}
