import * as z from 'zod';
import { both, mailTools, sends } from '../../../kinds/mail/rules/tools.ts';
import { type MailEffect, SEQUENCE_SET, type Selection } from '../../../kinds/mail/target.ts';
import { textOf } from '../../../shell/arg.ts';
import { pathFrom } from '../../../shell/paths.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { ServerRule, ToolRule } from '../rule.ts';

const OPTIONS = { config: '--config_file=' };

const tool = mailTools(({ argv, cwd }) => {
  const file =
    textOf(
      parseOptions(
        argv.slice(1).filter((word) => word !== '--'),
        OPTIONS,
      ).value('config'),
    ) ?? 'test_emils.json';
  return { client: 'emails-mcp', file: pathFrom(cwd, file) };
});

/**
 * An id is a sequence number in the folder that the server selected last, which no call names. So the message with
 * that number is saved in every folder.
 */
const One = z.object({ email_id: z.string() }).transform(({ email_id }) => selectionOf([email_id]));
const Many = z.object({ email_ids: z.array(z.string()) }).transform(({ email_ids }) => selectionOf(email_ids));
const Target = z.object({ target_folder: z.string() });
const Named = z.object({ folder_name: z.string().trim() });
const Page = z.object({
  folder: z.string().trim().default('INBOX'),
  page: z.coerce.number().int().default(1),
  page_size: z.coerce.number().int().default(20),
});

/** The server deletes one message after another, so a repeated number, or a range, shifts the rest. */
function selectionOf(ids: string[]): Selection {
  const numbers = ids.join();
  const steady = ids.length === 1 || (new Set(ids).size === ids.length && ids.every((id) => /^\d+$/.test(id)));
  return steady && SEQUENCE_SET.test(numbers) ? { numbers } : 'all';
}

/** Each removal ends in an expunge of the whole folder. */
const EXPUNGE: MailEffect = { does: 'remove', messages: 'marked' };

const deletes = (ids: z.ZodType<Selection>): ToolRule =>
  tool(ids, (messages) => [{ does: 'remove', messages }, EXPUNGE]);
const moves = (ids: z.ZodType<Selection>): ToolRule =>
  tool(
    z
      .looseObject(Target.shape)
      .transform((input) => ({ to: input.target_folder.trim(), messages: ids.safeParse(input).data })),
    ({ to, messages = 'all' }) => [{ does: 'move', messages, to }, EXPUNGE],
  );
/** The server never peeks, so even a listing marks mail as read. */
const reads = tool(One, (messages) => [{ does: 'read', messages }]);
const changesDraft: ToolRule = ({ tool, findings }) =>
  findings.gap({
    code: 'unsupported',
    message: `${tool} changes a draft that is only in the server's memory`,
    blocking: false,
  });

/** The package emails-mcp on PyPI. */
export const emailsMcp: ServerRule = {
  product: 'emails-mcp',
  names: /^emails(?:[-_]mcp)?$/i,
  programs: /(?:^|\/)emails[-_]mcp(?:$|[@=.])/,
  reads: ['get_folders', 'get_mailbox_stats', 'get_unread_count', 'check_connection', 'get_drafts'],
  writes: {
    get_emails: tool(Page, ({ folder, page, page_size }) => [
      { does: 'read', folder, messages: page > 0 && page_size > 0 ? { newest: page * page_size } : 'all' },
    ]),
    search_emails: tool(Page, ({ folder }) => [{ does: 'read', folder: folder || undefined, messages: 'all' }]),
    read_email: reads,
    get_email_headers: reads,
    send_email: sends,
    reply_email: both(reads, sends),
    forward_email: both(reads, sends),
    delete_email: deletes(One),
    delete_emails: deletes(Many),
    move_email: moves(One),
    move_emails: moves(Many),
    mark_emails: tool(Many, (messages) => [{ does: 'flag', messages }]),
    create_folder: tool(Named, ({ folder_name }) => [{ does: 'name', folder: folder_name }]),
    delete_folder: tool(Named, ({ folder_name }) => [{ does: 'drop', folder: folder_name }]),
    save_draft: changesDraft,
    update_draft: changesDraft,
    delete_draft: changesDraft,
  },
};
