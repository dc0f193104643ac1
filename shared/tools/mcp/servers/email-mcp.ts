import * as z from 'zod';
import { both, mailTools, sends } from '../../../kinds/mail/rules/tools.ts';
import { SEQUENCE_SET, type Selection } from '../../../kinds/mail/target.ts';
import type { ServerRule } from '../rule.ts';

const tool = mailTools(({ env, origin }, { input }) =>
  typeof input.account === 'string' ? { client: 'email-mcp', name: input.account, origin, variables: env } : undefined,
);

/** Ids are UIDs. */
const Ids = z
  .union([z.string(), z.number(), z.array(z.number())])
  .transform((ids): Selection => (SEQUENCE_SET.test(String(ids)) ? { uids: String(ids) } : 'all'));
const Name = z.string().trim();
const mailbox = Name.default('INBOX');
const Label = z.object({ emailId: Ids, mailbox, label: z.string() });

/** A label is a keyword, or at Proton Mail a copy in a folder below `Labels`. */
const labels = tool(Label, ({ emailId: messages, mailbox: folder, label }) => [
  { does: 'move', folder, messages, to: `Labels/${label}` },
]);

/** The package @codefuturist/email-mcp on npm. */
export const emailMcp: ServerRule = {
  product: 'email-mcp',
  names: /^email[-_]mcp$/i,
  programs: /(?:^(?:@codefuturist\/)?|\/bin\/|\/\.bin\/|\/@codefuturist\/)email-mcp(?:$|[@/])/,
  variables:
    /^(?:MCP_EMAIL_(?:ACCOUNT_NAME|ADDRESS|USERNAME|PASSWORD|OAUTH2_PROVIDER|SMTP_HOST|IMAP_\w+)|XDG_CONFIG_HOME)$/,
  reads: `list_accounts list_mailboxes list_emails get_emails get_email_status search_emails get_thread get_email_stats
    find_email_folder download_attachment extract_calendar extract_contacts analyze_email_for_scheduling list_labels
    list_scheduled list_templates list_presets list_calendars list_events list_reminders check_calendar_permissions
    check_health check_notification_setup get_watcher_status get_hooks_config`.split(/\s+/),
  writes: {
    get_email: tool(z.object({ emailId: Ids, mailbox, markRead: z.boolean().optional() }), (input) =>
      input.markRead ? [{ does: 'read', folder: input.mailbox, messages: input.emailId }] : [],
    ),
    delete_email: tool(
      z.object({ emailId: Ids, mailbox, permanent: z.boolean().optional() }),
      ({ emailId: messages, mailbox: folder, permanent }) =>
        permanent
          ? [
              { does: 'remove', folder, messages },
              // A server without UIDPLUS expunges the whole folder's marked mail.
              { does: 'remove', folder, messages: 'marked' },
            ]
          : [{ does: 'move', folder, messages, to: '\\Trash' }],
    ),
    move_email: tool(z.object({ emailId: Ids, sourceMailbox: Name, destinationMailbox: Name }), (input) => [
      { does: 'move', folder: input.sourceMailbox, messages: input.emailId, to: input.destinationMailbox },
    ]),
    mark_email: tool(z.object({ id: Ids, mailbox }), ({ id, mailbox }) => [
      { does: 'flag', folder: mailbox, messages: id },
    ]),
    bulk_action: tool(
      z.object({ ids: Ids, mailbox, action: z.string(), destination: z.string().optional() }),
      ({ ids: messages, mailbox: folder, action, destination }) => [
        action === 'move' || action === 'delete'
          ? { does: 'move', folder, messages, to: action === 'move' ? destination : '\\Trash' }
          : { does: 'flag', folder, messages },
      ],
    ),
    add_label: labels,
    remove_label: labels,
    delete_label: tool(z.object({ name: z.string() }), ({ name }) => [
      { does: 'drop', folder: name },
      { does: 'drop', folder: `Labels/${name}` },
    ]),
    create_mailbox: tool(z.object({ path: z.string() }), ({ path }) => [{ does: 'name', folder: path }]),
    rename_mailbox: tool(z.object({ path: z.string(), new_path: z.string() }), ({ path, new_path }) => [
      { does: 'rename', folder: path, to: new_path },
    ]),
    delete_mailbox: tool(z.object({ path: z.string() }), ({ path }) => [{ does: 'drop', folder: path }]),
    save_draft: tool(z.object({}), () => [{ does: 'add', folder: '\\Drafts' }]),
    send_draft: both(
      tool(z.object({ id: Ids, mailbox: z.string().default('\\Drafts') }), ({ id, mailbox }) => [
        { does: 'remove', folder: mailbox, messages: id },
      ]),
      sends,
    ),
    send_email: sends,
    reply_email: sends,
    forward_email: sends,
    schedule_email: sends,
  },
};
