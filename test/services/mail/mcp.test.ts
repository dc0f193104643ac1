import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { SERVERS } from '../../../shared/tools/mcp/registry.ts';
import { connect, hooked } from '../../sdk/integrations/mcp/client.ts';
import { type Dovecot, dovecot, MAIL_STATE, PASSWORD, startDovecot } from '../../support/dovecot.ts';
import { needs } from '../../support/programs.ts';
import { freePort } from '../../support/server-program.ts';
import { type World, world } from '../../support/world.ts';

const HOW = 'bash scripts/services/mail.sh';
const [emails, email] = [needs('emails-mcp', HOW), needs('email-mcp', HOW)] as string[];

describe.skipIf(!dovecot || !emails || !email)('MCP servers for mail', () => {
  let server: Dovecot;
  /** Nothing listens there, so no mail leaves. */
  let smtpPort: number;
  beforeAll(async () => {
    server = await startDovecot();
    smtpPort = await freePort();
  });
  afterAll(() => server.stop());

  function start() {
    const here = world({ local: true, deadlineSeconds: 120 });
    const user = server.account(here);
    const endpoints = {
      imap_server: '127.0.0.1',
      imap_port: server.port,
      smtp_server: '127.0.0.1',
      smtp_port: smtpPort,
    };
    fs.writeFileSync(
      `${here.cwd}/mail.json`,
      JSON.stringify([{ email: user, password: PASSWORD, use_ssl: false, ...endpoints }]),
    );
    const variables = {
      MCP_EMAIL_ADDRESS: user,
      MCP_EMAIL_PASSWORD: PASSWORD,
      MCP_EMAIL_IMAP_HOST: '127.0.0.1',
      MCP_EMAIL_IMAP_PORT: String(server.port),
      MCP_EMAIL_IMAP_TLS: 'false',
      MCP_EMAIL_IMAP_VERIFY_SSL: 'false',
      MCP_EMAIL_SMTP_HOST: '127.0.0.1',
      MCP_EMAIL_SMTP_PORT: String(smtpPort),
    };
    return { here, variables, user };
  }

  /** Every call changes something and is backed up in full, and undoing the session takes all of it back. */
  async function undoesAll(here: World, call, calls: [string, object][]) {
    const states = [here.sh(MAIL_STATE)];
    for (const [name, input] of calls) {
      const text = await call(name, input);
      expect(here.sh(MAIL_STATE), `${name}: ${text}`).not.toBe(states.at(-1));
      states.push(here.sh(MAIL_STATE));
    }
    const { items, backups } = await here.guard.undo({ session: 's' });
    expect(backups.map(({ coverage }) => coverage)).toEqual(calls.map(() => 'full'));
    expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(here.sh(MAIL_STATE)).toBe(states[0]);
  }

  async function unknownTools(client: Client) {
    const { reads, writes } = SERVERS.find(({ product }) => product === client.getServerVersion().name);
    const tools = (await client.listTools()).tools.map(({ name }) => name);
    expect(tools).toEqual(expect.arrayContaining([...reads, ...Object.keys(writes)]));
    return tools.filter((name) => !reads.includes(name) && !(name in writes)).sort();
  }

  it('emails-mcp, whose ids are numbers in the folder that it selected last', async () => {
    const { here } = start();
    const { client, call } = await connect(here, [
      'wrap',
      '--session',
      's',
      '--',
      emails,
      '--config_file',
      'mail.json',
    ]);
    expect(await unknownTools(client)).toEqual(['download_attachment', 'export_emails', 'import_emails']);
    await undoesAll(here, call, [
      ['get_emails', { page_size: 2 }],
      ['delete_email', { email_id: '2' }],
      ['read_email', { email_id: '1' }],
      ['search_emails', { query: 'unread', folder: 'Receipts' }],
      ['mark_emails', { email_ids: ['1'], status: 'important' }],
      ['create_folder', { folder_name: 'Old' }],
      ['move_email', { email_id: '2', target_folder: 'Old' }],
      ['delete_emails', { email_ids: ['1'] }],
      ['delete_folder', { folder_name: 'Old' }],
    ]);
  });

  it('email-mcp, with its accounts in a file', async () => {
    const { here, user } = start();
    const endpoint = (port: number) => `{ host = "127.0.0.1", port = ${port}, tls = false, verify_ssl = false }`;
    here.sh(`mkdir -p ~/.config/email-mcp; cat >~/.config/email-mcp/config.toml <<'END'
[[accounts]]\nname = "work"\nemail = "${user}"\npassword = "${PASSWORD}"\nimap = ${endpoint(server.port)}\nsmtp = ${endpoint(smtpPort)}\nEND`);
    const { client, call } = await connect(here, ['wrap', '--session', 's', '--', email, 'stdio']);
    expect(await unknownTools(client)).toEqual(
      'add_to_calendar apply_template cancel_scheduled configure_alerts create_label create_reminder test_notification'.split(
        ' ',
      ),
    );
    await undoesAll(here, (name, input) => call(name, { account: 'work', ...input }), [
      ['delete_email', { emailId: '3', permanent: true }],
      ['delete_email', { emailId: '4' }],
      ['get_email', { emailId: '2', markRead: true }],
      ['add_label', { emailId: '2', mailbox: 'INBOX', label: 'Todo' }],
      ['bulk_action', { action: 'move', ids: [2, 5], destination: 'Receipts' }],
      ['save_draft', { subject: 'draft', body: 'text' }],
      ['rename_mailbox', { path: 'Receipts', new_path: 'Paid' }],
      ['delete_mailbox', { path: 'Paid.2024' }],
    ]);
  });

  it.each(['emails-mcp', 'email-mcp'])(
    "a hook alone finds %s and its login in the harness's settings",
    async (product) => {
      const { here, variables } = start();
      const [entry, input] =
        product === 'emails-mcp'
          ? [{ command: emails, args: ['--config_file=mail.json'], env: {} }, { email_id: '2' }]
          : [
              { command: email, args: ['stdio'], env: variables },
              { account: 'default', emailId: '3', permanent: true },
            ];
      fs.writeFileSync(`${here.cwd}/.mcp.json`, JSON.stringify({ mcpServers: { post: entry } }));
      const client = new Client({ name: 'a', version: '1' });
      await client.connect(
        new StdioClientTransport({ ...entry, cwd: here.cwd, env: { ...here.env, ...entry.env }, stderr: 'ignore' }),
      );
      onTestFinished(() => client.close());
      if (product === 'emails-mcp') await client.callTool({ name: 'get_emails', arguments: { page_size: 1 } });

      const before = here.sh(MAIL_STATE);
      const { answer } = await hooked(here, 'mcp__post__delete_email', input, () =>
        client.callTool({ name: 'delete_email', arguments: input }),
      );
      expect(answer).toBe('');
      expect(here.sh(MAIL_STATE)).not.toContain('mail 2');
      expect(here.unregret(['undo', '--yes', '--json']).json()).toMatchObject({
        ok: true,
        backups: [{ coverage: 'full' }],
      });
      expect(here.sh(MAIL_STATE)).toBe(before);
    },
  );
});
