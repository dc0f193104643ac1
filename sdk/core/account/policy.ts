import path from 'node:path';
import { Policy, Privacy } from '../../../shared/protocol/backups/policy.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import { nextMoment } from '../capture/moment.ts';

export const FRESH_MILLISECONDS = 60_000;

type Patterns = Privacy['neverCapture'];
const LISTS = ['paths', 'tables', 'hosts'] as const;
/** Sorts after every backup's id. */
const LATER_THAN_ALL = '~';

/** The organisation's last known policy. Stored beside the keys, so deleting the cache can't loosen it. */
export class KnownPolicy {
  readonly #file: string;
  /** For each `neverCapture` pattern, as `LIST PATTERN`: an id that sorts after all backups made without knowing it. */
  readonly #learnedFile: string;
  #seenAt = 0;

  constructor(private readonly folder: string) {
    this.#file = path.join(folder, 'policy.json');
    this.#learnedFile = path.join(folder, 'patterns-learned.json');
  }

  get current(): Policy {
    const stored = readDisposable<Partial<Policy>>(this.#file) ?? {};
    const { data } = Policy.safeParse(stored);
    if (data) return data;
    // The file is damaged. Until the policy is fetched again, no call leaves the machine.
    const { data: neverCapture } = Privacy.shape.neverCapture.safeParse(stored.privacy?.neverCapture);
    return Policy.parse({ privacy: { planning: 'local', neverCapture } });
  }

  get fresh(): boolean {
    return Date.now() - this.#seenAt < FRESH_MILLISECONDS;
  }

  expire(): void {
    this.#seenAt = 0;
  }

  /** Throws for a policy that this client cannot read in full. The last known one then stays, and is not fresh. */
  update(policy: unknown): void {
    // Drop `pending`: only some replies include it, and no client acts on it.
    const text = JSON.stringify({ ...(policy as object), pending: undefined });
    if (text !== JSON.stringify(readDisposable(this.#file))) this.#replace(text);
    this.#seenAt = Date.now();
  }

  /** The `neverCapture` patterns that this machine did not know when it made this backup, if there are any. */
  forbiddenSince(backup: string): Patterns | undefined {
    const learned = readDisposable<Record<string, string>>(this.#learnedFile) ?? {};
    const never = this.current.privacy.neverCapture;
    const [paths = [], tables = [], hosts = []] = LISTS.map((list) =>
      never[list].filter((pattern) => (learned[`${list} ${pattern}`] ?? '') > backup),
    );
    return paths.length + tables.length + hosts.length > 0 ? { paths, tables, hosts } : undefined;
  }

  #replace(text: string): void {
    const namesIn = ({ privacy }: Policy): string[] =>
      LISTS.flatMap((list) => privacy.neverCapture[list].map((pattern) => `${list} ${pattern}`));
    const known = new Set(namesIn(this.current));
    const added = namesIn(parse(Policy, JSON.parse(text), "The service's policy")).filter((name) => !known.has(name));
    const note = (id: () => string): void => {
      if (added.length === 0) return;
      const at = id();
      const learned = {
        ...readDisposable<object>(this.#learnedFile),
        ...Object.fromEntries(added.map((name) => [name, at])),
      };
      writeWhole(this.#learnedFile, JSON.stringify(learned));
    };
    // Record the patterns before the policy too, so a crash in between applies them to every backup, not to none.
    note(() => LATER_THAN_ALL);
    writeWhole(this.#file, text);
    note(() => nextMoment(this.folder).id);
  }
}
