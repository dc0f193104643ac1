import { expect, it } from 'vitest';
import { plan } from '../../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { CWD, planOn } from '../../../support/planner.ts';

const C = 'curl -s -u a:b imap://h';
const targets = ({ steps }) => steps.filter(({ kind }) => kind === 'mail').map(({ target }) => target);

it.each([
  [`${C}/ -X 'LIST "" *'`],
  [`${C}/INBOX?UNSEEN`],
  [`${C}/INBOX -X 'UID FETCH 1:* (RFC822.SIZE BODY.PEEK[])'`],
  ['himalaya -o json envelope list -p 2 -f Sent from a'],
  ['himalaya msg read --preview 4'],
])('`%s` is read-only', (command) => {
  expect(planOn(command).verdict).toBe('read-only');
});

it.each([
  [
    `${C}/My%20Box -X 'uid%20store 4,7:* +FLAGS.SILENT (x)'`,
    { does: 'flag', folder: 'My Box', messages: { uids: '4,7:*' } },
  ],
  [String.raw`${C}/ -X 'RENAME "a \"b\"" &AOk-&-'`, { does: 'rename', folder: 'a "b"', to: 'é&' }],
  [`${C}/A -X "UID MOVE 1$(date +%s) B"`, { does: 'move', folder: 'A', messages: 'all' }],
  [`${C}/A -X 'FETCH 2 RFC822'`, { does: 'read', folder: 'A', messages: { numbers: '2' } }],
  ['himalaya msg mv --folder=A B 3 4', { does: 'move', folder: 'A', messages: { uids: '3,4' }, to: 'B' }],
  ['himalaya flags rm seen 9', { does: 'flag', folder: 'INBOX', messages: { uids: '9' } }],
  ['himalaya mailbox expunge Junk', { does: 'remove', folder: 'Junk', messages: 'marked' }],
])('`%s` has its effect', (command, effect) => {
  expect(targets(planOn(command)).map(({ effects }) => effects)).toEqual([[effect]]);
});

it.each([
  ['curl smtps://h --mail-from a@b --mail-rcpt c@d -T m.eml', 'irreversible', false],
  ['himalaya message send <m.eml', 'irreversible', false],
  [`${C}/A --connect-to h:143:other:143 -X EXPUNGE`, 'unsupported', true],
  ['curl -u "a:$(pass mail)" imap://h/A -X EXPUNGE', 'unresolved', true],
  ['sed -i s/a/b/ c.toml; himalaya -c c.toml folder purge -y A', 'unresolved', true],
  [`${C}/ -X 'SETACL A b lr'`, 'opaque', false],
])('`%s` has the gap %s', (command, code, blocking) => {
  expect(planOn(command).gaps[0]).toMatchObject({ code, blocking });
});

it('makes one step of a loop, and keeps a password from a variable or a file out of it', () => {
  const machine = { env: { PW: 'hunter2' }, files: { '.env': 'LOGIN=a:other2\n', pw: 'third2\n' } };
  const logins = [
    ['-u "a:$PW"', { variable: 'PW' }],
    ['-u "$LOGIN"', { variable: 'LOGIN', file: `${CWD}/.env` }],
    ['-u "a:$(cat pw)"', { file: `${CWD}/pw` }],
  ];
  for (const [option, login] of logins) {
    const made = planOn(`. ./.env; for n in 1 2 3; do curl ${option} imap://h/A -X "UID MOVE $n B"; done`, machine);
    expect(targets(made)).toMatchObject([{ account: { login }, effects: { length: 3 } }]);
    expect(JSON.stringify(made.steps)).not.toMatch(/hunter2|other2|third2/);
  }
});

it('saves the whole folder where another client may have shifted its numbers', () => {
  const made = planOn(`himalaya message delete 4; ${C}/INBOX -X 'STORE 9 FLAGS ()'`);
  expect(targets(made)[1].effects).toEqual([{ does: 'flag', folder: 'INBOX', messages: 'all' }]);
});

it("never asks for the text of himalaya's configuration", () => {
  const made = planOn('HIMALAYA_CONFIG=a.toml himalaya folder delete -y -a work Old');
  expect(targets(made)[0].account).toEqual({ client: 'himalaya', files: [`${CWD}/a.toml`], name: 'work' });
  expect(made.asked.filter(({ kind, path }) => kind === 'file' && path.endsWith('.toml'))).toEqual([]);
});

it.each([
  ['nothing tells how it starts', null],
  ['it runs in a container', { launch: { argv: ['docker', 'run', 'emails-mcp'], cwd: CWD, env: {}, origin: {} } }],
])("stops a mail server's deletion if %s", (_, value) => {
  const call = {
    tool: 'mcp',
    input: { server: 'emails', name: 'delete_email', arguments: { email_id: '1' } },
    cwd: CWD,
  };
  const made = plan({ call, facts: [{ kind: 'mcp', server: 'emails', value }] }, DEFAULT_POLICY);
  expect(made).toMatchObject({ steps: [], gaps: [{ code: 'unreachable', blocking: true }] });
});

it("takes the login from the user's .curlrc", () => {
  const planned = planOn("curl imap://h/ -X 'DELETE A'", { files: { '~/.curlrc': 'user = "a:b"\r\n' } });
  expect(targets(planned)).toMatchObject([
    { account: { server: { user: 'a' }, login: { file: '/home/dev/.curlrc' } } },
  ]);
});
