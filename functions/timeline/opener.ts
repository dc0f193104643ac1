import * as z from 'zod';
import type { VaultCipher } from '../../shared/format/cipher.ts';
import { decodeDocument } from '../../shared/format/json.ts';
import type { AfterHeader, Header } from '../../shared/format/record.ts';
import { type Backup, Count, outcomeOf } from '../../shared/protocol/backups/backup.ts';
import type { Lock, TimelineEntry } from '../../shared/protocol/backups/timeline.ts';
import { LONGEST_PROMPT } from '../../shared/protocol/planning/plan.ts';
import { open } from '../plain/vault.ts';
import type { Caller } from '../records/caller.ts';
import { readPolicy } from '../records/planning/policy.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';

/** Our clients cut a title shorter than this. */
const LONGEST_TITLE = 1000;

/** As much of a sealed record as a list shows or searches. */
const Listed = z.object({ title: z.string(), workspace: z.string(), prompt: z.string().optional() });
const Ids = z.array(z.string()).optional();
const Sampled = z.object({ sample: z.array(z.string()), repeats: Count.optional(), undone: Ids, unfinished: Ids });

export interface Unsealed {
  cipher: VaultCipher;
  header: Header;
  after?: AfterHeader;
  prompt?: string;
}

type PromptOf = (turn: string, header: Header) => Promise<string | undefined>;

/** Opens backups' sealed records for one request, as far as custody and privacy allow. It keeps no key beyond that. */
export class Opener {
  readonly #ciphers = new Map<string, Promise<VaultCipher | Lock>>();

  private constructor(
    private readonly service: Service,
    private readonly caller: Caller,
    private readonly allowed: boolean,
    private readonly promptOf: PromptOf,
  ) {}

  /** Opens nothing if policy keeps calls from the service's planner, except in local mode, which is on the machine. */
  static async for(service: Service, caller: Caller): Promise<Opener> {
    const { privacy } = await readPolicy(service, caller.org);
    const { machine } = service;
    if (machine) return new Opener(service, caller, true, await machine.prompts());
    // A prompt that was stored under an earlier policy is not shown.
    const stored: PromptOf = async (_, { prompt }) => (privacy.prompts ? prompt?.slice(0, LONGEST_PROMPT) : undefined);
    return new Opener(service, caller, privacy.planning !== 'local', stored);
  }

  /** Gets these backups' keys all at once. */
  async prepare(backups: Backup[]): Promise<void> {
    if (this.allowed) await Promise.all(backups.map(({ vault }) => this.#cipherOf(vault)));
  }

  async unseal({ id, vault, turn, sealed, after }: Backup): Promise<Unsealed | Lock> {
    const cipher = this.allowed ? await this.#cipherOf(vault) : 'privacy';
    if (typeof cipher === 'string') return cipher;
    // A client wrote these bytes, and a record that does not parse must not hide the others.
    const read = async <Document>(
      part: 'backup' | 'after',
      box: string,
      shape: z.ZodType,
    ): Promise<Document | undefined> => {
      try {
        const document = decodeDocument<Document>(
          await cipher.openRecord(part, id, Buffer.from(box, 'base64')),
          `backup ${id}`,
        );
        return shape.safeParse(document).success ? document : undefined;
      } catch {
        return undefined;
      }
    };
    const header = await read<Header>('backup', sealed, Listed);
    if (!header) return 'damaged';
    const prompt = turn && (await this.promptOf(turn, header));
    return { cipher, header, prompt, after: after && (await read<AfterHeader>('after', after.sealed, Sampled)) };
  }

  #cipherOf(vault: string): Promise<VaultCipher | Lock> {
    const opening = this.#ciphers.get(vault) ?? open(this.service, this.caller, vault).then((it) => it.cipher, lockFor);
    this.#ciphers.set(vault, opening);
    return opening;
  }
}

function lockFor(error: unknown): Lock {
  const code = error instanceof Refusal ? error.code : '';
  if (code === 'kit-needed') return 'custody';
  if (['internal', 'unknown-vault', 'vault-purged'].includes(code)) return 'damaged';
  throw error;
}

export function entryOf(backup: Backup, opened: Unsealed | Lock): TimelineEntry {
  const { version: _, sealed: __, after: ___, ...clear } = backup;
  const seen =
    typeof opened === 'string'
      ? { locked: opened }
      : { title: opened.header.title.slice(0, LONGEST_TITLE), prompt: opened.prompt };
  const { changed, ...outcome } = outcomeOf(backup);
  const repeats = typeof opened === 'string' ? 0 : (opened.after?.repeats ?? 0);
  return { ...clear, ...outcome, changed: changed && Math.max(changed - repeats, 1), ...seen };
}
