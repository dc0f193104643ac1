import { setImmediate as nextTick } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import { UndoneBy } from '../../../shared/format/undone.ts';
import type { Caller, Context } from '../../core/context.ts';
import { summaryOf } from '../../core/history/summary.ts';
import { turnsOf, turnTitle } from '../../core/history/turns.ts';
import type { Engine } from '../../core/protect/engine.ts';
import { History, NotFound } from '../../core/undo/history.ts';
import { summarise, type UndoReport } from '../../core/undo/report.ts';
import { rewind } from '../../core/undo/rewind.ts';
import type { StoredBackup } from '../../core/undo/stored.ts';
import { undo } from '../../core/undo/undo.ts';
import { build } from '../../system/version.ts';
import { Sightings } from './sightings.ts';
import { supersede } from './supersede.ts';

/** Limit on listed items, since an answer goes into a model's context. */
const MOST_LISTED = 50;

const Which = z.strictObject({
  id: z.string().optional().describe('A change from list_changes. By default, the newest that is not undone.'),
  all: z.boolean().optional().describe('Every change of this session, newest first.'),
});
type Which = z.infer<typeof Which>;

const When = z.strictObject({
  to: z
    .string()
    .optional()
    .describe(
      'A turn from list_turns, a checkpoint, or a time such as "20m". By default, the newest turn that stands.',
    ),
});

interface Change {
  backup: StoredBackup;
  undone: boolean;
}

export interface ServerOptions {
  engine: Engine;
  caller: Caller;
  /** The fallback session, for requests that no hook saw. */
  session: string;
}

/** Lets an agent undo its own session's changes. No tool accepts a session, or consent that only a person may give. */
export function createServer({ engine, caller, session: fallback }: ServerOptions): {
  server: McpServer;
  idle(): Promise<void>;
} {
  const server = new McpServer({ name: 'unregret', version: build.version });
  // Serialise requests: two undos must not choose the same change, and none is interrupted when the client leaves.
  let turn: Promise<unknown> = Promise.resolve();

  function offer<Input extends object>(
    name: string,
    about: { description: string; input: z.ZodType<Input>; reads: boolean },
    answer: (context: Context, session: string, input: Input) => Promise<object>,
  ): void {
    const { description, reads } = about;
    const annotations = { readOnlyHint: reads, destructiveHint: !reads, openWorldHint: false };
    const inputSchema: z.ZodType<object> = about.input;
    server.registerTool(name, { description, inputSchema, annotations }, async (input, { _meta }) => {
      const sighting = new Sightings(caller.env).take('unregret', { name, arguments: input, _meta });
      const session = sighting?.session ?? fallback;
      const answered = turn.then(async () => {
        const context = await engine.context({ ...caller, recovering: true });
        if (sighting) await supersede(context, sighting);
        return answer(context, session, input as Input).finally(() => engine.uploadSoon(context));
      });
      turn = answered.catch(() => {});
      const value = await answered;
      return { content: [{ type: 'text', text: JSON.stringify(value) }] } satisfies CallToolResult;
    });
  }

  offer(
    'list_changes',
    {
      description: 'Lists the tool calls of this session that changed something and were backed up, newest first.',
      input: z.strictObject({}),
      reads: true,
    },
    async (context, session) => capped('changes', (await changesOf(context, session)).map(describeChange)),
  );
  offer(
    'preview_undo',
    { description: 'Shows what undo_changes would do, and changes nothing.', input: Which, reads: true },
    (context, session, which) => takeBack(context, session, which, true),
  );
  offer(
    'undo_changes',
    {
      description:
        'Takes back a change of this session: files, git state, database rows and more. ' +
        'Whatever may hold later work is left alone and reported; only the user can overwrite that.',
      input: Which,
      reads: false,
    },
    (context, session, which) => takeBack(context, session, which, false),
  );
  offer(
    'list_turns',
    {
      description: "Lists this session's turns that changed something, newest first: each prompt, and its net change.",
      input: z.strictObject({}),
      reads: true,
    },
    async (context, session) => ({ turns: await describeTurns(context, session) }),
  );
  offer(
    'preview_rewind',
    { description: 'Shows what rewind would do, and changes nothing.', input: When, reads: true },
    async (context, session, { to }) => describeUndo(await rewind(context, { to, session, dryRun: true })),
  );
  offer(
    'rewind',
    {
      description:
        "Goes back to before a prompt of this session, by taking back all the session's calls since. " +
        'The work of the user and of other sessions stays. The user takes a rewind back with `unregret redo`.',
      input: When,
      reads: false,
    },
    async (context, session, { to }) => describeUndo(await rewind(context, { to, session })),
  );
  return {
    server,
    idle: () =>
      nextTick()
        .then(() => turn)
        .then(() => nextTick()),
  };
}

/** Newest first. Undos belong to no session, so the whole history is read back to the session's first change. */
async function changesOf({ account, reading }: Context, session: string): Promise<Change[]> {
  const history = new History(account, reading);
  let oldest: string | undefined;
  for await (const { id } of history.records({ session, changed: true })) oldest = id;
  const changes: Change[] = [];
  if (oldest === undefined) return changes;
  const undoneBy = new UndoneBy();
  for await (const backup of history.list({ changed: true })) {
    const undone = undoneBy.see(backup) !== undefined;
    if (backup.record.session === session) changes.push({ backup, undone });
    if (backup.id <= oldest) break;
  }
  return changes;
}

async function takeBack(context: Context, session: string, { id, all }: Which, dryRun: boolean): Promise<object> {
  if (all && id !== undefined) throw new Error('Give id or all, not both.');
  if (all) return describeUndo(await undo(context, { session, dryRun }));
  const changes = await changesOf(context, session);
  const chosen = changes.find(({ backup, undone }) => (id === undefined ? !undone : backup.id === id));
  if (chosen) return describeUndo(await undo(context, { id: chosen.backup.id, dryRun }));
  throw new NotFound(
    id === undefined
      ? 'No backup of this session shows a change that is not undone.'
      : `This session has no change ${id}. Only the user can undo another session's, with \`unregret undo\`.`,
  );
}

async function describeTurns(context: Context, session: string): Promise<object[]> {
  const turns: object[] = [];
  for await (const turn of turnsOf(context, new History(context.account, context.reading), { session })) {
    const { id, startedAt, takenBack, calls } = turn;
    const changed = await summaryOf(
      context,
      calls.map(({ backup }) => backup),
    );
    if (turns.push({ id, startedAt, prompt: turnTitle(turn), changed, takenBack }) === MOST_LISTED) break;
  }
  return turns;
}

function describeChange({ backup, undone }: Change): object {
  const { id, title, capturedAt, coverage, changed, losses, stopped } = summarise(backup);
  return { id, call: title, capturedAt, coverage, changed, lost: losses, stopped, undone };
}

function describeUndo({ backups, items, gaps, applied, ok }: UndoReport): object {
  // List problems first, so that truncation doesn't hide them.
  const isWell = (status: string): number => Number(['exact', 'merged', 'ready', 'done'].includes(status));
  const listed = items
    .toSorted((a, b) => isWell(a.status) - isWell(b.status))
    .map(({ label, action, status, note }) => ({ item: label, action, status, note }));
  const notSaved = gaps.slice(0, MOST_LISTED).map(({ message }) => message);
  return {
    applied,
    ok,
    changes: backups.slice(0, MOST_LISTED).map(({ id }) => id),
    ...capped('items', listed),
    notSaved,
  };
}

function capped(name: string, all: object[]): object {
  return { [name]: all.slice(0, MOST_LISTED), ...(all.length > MOST_LISTED && { more: all.length - MOST_LISTED }) };
}
