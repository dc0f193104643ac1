import { encodeDocument } from '../../../shared/format/json.ts';
import {
  afterRecord,
  fieldsOf,
  gapsOf,
  listedStep,
  type Never,
  storedStep,
} from '../../../shared/format/listed-backup.ts';
import {
  type Difference,
  differenceOf,
  type Listing,
  MAX_LISTING_BYTES,
  parseListing,
} from '../../../shared/format/listing.ts';
import type { AfterHeader, Header, Loss, Manifest, SavedStep } from '../../../shared/format/record.ts';
import type { Backup, NewAfter, NewBackup } from '../../../shared/protocol/backups/backup.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { ServiceError } from '../error.ts';
import { type Machine, messageOf, Unsaved } from './machine.ts';
import type { Runnable } from './planning.ts';
import { type Store, Writer } from './store.ts';

/** The most that is saved of state that a call is not known to change. */
const PRECAUTION_BYTES = 2 ** 31 - 1;
const LONGEST_TITLE = 300;
/** A gap for each of thousands of paths would say no more than the first few do. */
const MOST_GAPS_A_STEP = 100;

/** A step as it was saved. Without a listing, it is a gap. */
export interface Listed {
  step: Runnable;
  listing?: Listing;
}

/** A backup whose call may be under way. */
export interface Saved {
  record: Backup;
  cwd: string;
  steps: Listed[];
  gaps: Gap[];
}

export interface Saving {
  id: string;
  call: ToolCall;
  /** The call without its secrets. */
  text: string;
  workspace: string;
  /** A step that has a listing is looked at where that one looked. */
  steps: Listed[];
  gaps: Gap[];
  never: Never;
  /** Whether these gaps stop the call. */
  stops(gaps: Gap[]): boolean;
  undoes?: string[];
  fields?: Partial<NewBackup>;
  signal?: AbortSignal;
}

export async function list(
  machine: Machine,
  { step, listing }: Listed,
  cwd: string,
  signal?: AbortSignal,
): Promise<Listing> {
  const found = parseListing(
    await machine.text(step.list, { cwd, input: listing?.pins, limit: MAX_LISTING_BYTES, signal }),
  );
  return { ...found, pins: listing?.pins ?? found.pins };
}

/** Runs each step's commands, and commits the backup. A step that fails is a gap. A service that fails throws. */
export async function save(store: Store, machine: Machine, saving: Saving): Promise<Saved> {
  const { id, call, text, workspace, never, undoes, signal } = saving;
  const { cwd } = call;
  const writer = new Writer(store);
  const [stored, steps, gaps]: [SavedStep[], Listed[], Gap[]] = [[], [], [...saving.gaps]];
  for (const wanted of saving.steps) {
    const { step } = wanted;
    try {
      const listing = await list(machine, wanted, cwd, signal);
      const limit = step.precaution ? PRECAUTION_BYTES : undefined;
      const content = await writer.content(machine.stream(step.command, { cwd, input: listing.pins, limit, signal }));
      stored.push(await listedStep(step, { id, never, listing, output: { meta: null, content } }, writer.keep));
      steps.push({ step, listing });
      gaps.push(
        ...gapsOf(step, listing)
          .sort((a, b) => +b.blocking - +a.blocking)
          .slice(0, MOST_GAPS_A_STEP),
      );
    } catch (error) {
      if (error instanceof ServiceError) throw error;
      stored.push({ step: storedStep(step) });
      steps.push({ step });
      const code = error instanceof Unsaved ? error.code : 'unreachable';
      gaps.push({
        code,
        message: `${step.reason}, but it was not saved: ${messageOf(error)}`,
        blocking: !step.precaution,
      });
    }
  }

  const title = text.replace(/\s+/g, ' ').slice(0, LONGEST_TITLE);
  const manifest: Manifest = { call, text: text === title ? undefined : text, steps: stored, gaps };
  const header: Header = {
    title,
    workspace,
    undoes,
    listed: {},
    manifest: await writer.content([encodeDocument(manifest)]),
  };
  const record = await store.service.call('POST /backups', {
    version: 1,
    id,
    vault: store.vault.id,
    capturedAt: new Date().toISOString(),
    harness: call.harness || 'sdk',
    session: call.session || undefined,
    ...fieldsOf(stored, gaps),
    stopped: saving.stops(gaps) || undefined,
    ...saving.fields,
    sealed: await store.seal('backup', id, header),
    leases: await writer.finish(),
  } satisfies NewBackup);
  return { record, cwd, steps, gaps };
}

/** Lists each step again, and commits what differs. `rivals` are the backups of calls that ran at the same time. */
export async function saveAfter(
  store: Store,
  machine: Machine,
  { record, cwd, steps, gaps }: Saved,
  { rivals = [], more, signal }: { rivals?: Saved[]; more?: Partial<AfterHeader>; signal?: AbortSignal },
): Promise<{ changed: number; lost: Loss[] }> {
  const differences: (Difference | null)[] = [];
  for (const { step, listing } of steps) {
    const now = listing && (await list(machine, { step, listing }, cwd, signal).catch(() => undefined));
    const difference = listing && now ? differenceOf(step.kind, listing, now) : null;
    differences.push(difference);
    // A path that a call names is its own. Anything else may have been changed by a rival that reaches such state.
    const mayShare = (other: Listed): boolean => other.step.precaution || other.step.kind === step.kind;
    const isShared = (step.precaution || step.kind !== 'files') && rivals.some((rival) => rival.steps.some(mayShare));
    for (const change of (isShared && difference?.changes) || []) change.overlap = 'shared';
  }
  const writer = new Writer(store);
  const { header, fields } = await afterRecord(differences, gaps, writer.keep);
  const ids = rivals.length > 0 ? rivals.map((rival) => rival.record.id) : undefined;
  const body: NewAfter = {
    version: 1,
    capturedAt: new Date().toISOString(),
    ...fields,
    ranAnyway: record.stopped,
    sealed: await store.seal('after', record.id, { ...header, rivals: ids, ...more }),
    leases: await writer.finish(),
  };
  await store.service.call(`PUT /backups/${record.id}/after`, body);
  return { changed: fields.changed, lost: header.lost ?? [] };
}
