import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Org } from '../../../shared/protocol/access/org.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { errorCode, messageOf } from '../../system/errors.ts';
import { syncFolder } from '../../system/own-files.ts';
import { lineAt, readUserText } from '../../system/settings/user-file.ts';
import { Kit, KitKey, SEED_BYTES } from './kit.ts';

// A kit is kept in password managers, in mail and on paper, so only its codes count: a mark, then the seed and a
// checksum in hexadecimal. Letter case, line breaks, quoting and all text around a code may change.

const MARK = 'URK1';
const CHECK_BYTES = 4;
const CODE_DIGITS = 2 * (SEED_BYTES + CHECK_BYTES);
const MOST_CODES = 1000;
const CODE = new RegExp(`urk[1il]((?:[^\\p{L}\\p{N}]{0,40}[0-9a-foil]){0,${CODE_DIGITS}})`, 'giu');
/** Escaped whitespace, as in a password manager's export. */
const ESCAPED_SPACE = /\\[nrt]/g;
/** Letters that people type for digits. */
const LOOK_ALIKES: Record<string, string> = { o: '0', i: '1', l: '1' };

export async function readKit(file: string): Promise<Kit> {
  const text = readUserText(file)?.normalize('NFKC').replace(ESCAPED_SPACE, ' ');
  if (text === undefined) throw new InvalidInput(`There is no recovery kit at ${file}.`);
  const seeds = new Map<string, Uint8Array>();
  let damagedAt: number | undefined;
  for (const { 1: written = '', index } of text.matchAll(CODE)) {
    const digits = written
      .toLowerCase()
      .replace(/[oil]/g, (letter) => LOOK_ALIKES[letter] as string)
      .replace(/[^0-9a-f]/g, '');
    const seed = Buffer.from(digits.slice(0, 2 * SEED_BYTES), 'hex');
    if (digits === digitsOf(seed) && seed.length === SEED_BYTES) seeds.set(digits, seed);
    // A shorter run is a mention of the mark, as in a note beside the code.
    else if (digits.length >= 8) damagedAt ??= index;
  }
  if (damagedAt !== undefined) {
    throw new InvalidInput(
      `The code on line ${lineAt(text, damagedAt)} of ${file} is mistyped or cut short. Compare it with another copy.`,
    );
  }
  if (seeds.size === 0) throw new InvalidInput(`${file} is not a recovery kit: it has no code that starts ${MARK}-.`);
  if (seeds.size > MOST_CODES) throw new InvalidInput(`${file} has more than the limit of ${MOST_CODES} codes.`);
  return new Kit(file, await Promise.all([...seeds.values()].map((seed) => KitKey.from(seed))));
}

/** Writes a kit, never overwriting a file. Returns it as read back from disk, so only a stored kit is ever used. */
export async function writeKit(file: string, org: Pick<Org, 'id' | 'name'>, keys: readonly KitKey[]): Promise<Kit> {
  try {
    // Write in place: the file systems of USB sticks lack hard links.
    fs.writeFileSync(file, kitText(org, keys), { flag: 'wx', mode: 0o600, flush: true });
    syncFolder(path.dirname(file));
  } catch (error) {
    const cause = errorCode(error) === 'EEXIST' ? 'it exists. Name a new file' : messageOf(error);
    throw new InvalidInput(`Nothing was changed, because the kit cannot be written to ${file}: ${cause}.`);
  }
  const kit = await readKit(file);
  if (kit.keys.map(({ id }) => id).join() === keys.map(({ id }) => id).join()) return kit;
  throw new InvalidInput(`Nothing was changed, because ${file} does not hold what was written to it.`);
}

function kitText({ id, name }: Pick<Org, 'id' | 'name'>, keys: readonly KitKey[]): string {
  const codes = keys.map((key, index) => {
    const groups = digitsOf(key.seed).toUpperCase().match(/.{6}/g) ?? [];
    const lines = [[MARK, ...groups.slice(0, 6)].join('-'), `     ${groups.slice(6).join('-')}`];
    return `Code of ${index === 0 ? 'key' : 'the earlier key'} ${key.id}:\n\n${lines.join('\n')}\n`;
  });
  // Sanitise the name: it comes from the service, and must not be able to inject a code or a line.
  const shownName = name.replace(/[^\p{L}\p{N} .,&'-]|urk(?=[1il])/giu, '_');
  return [
    'unregret recovery kit\n',
    `Organisation: ${shownName} (${id})`,
    `Made: ${new Date().toISOString().slice(0, 10)}\n`,
    "With an admin's token, this opens every backup of the organisation.",
    'The service has no copy and cannot make one. Keep it in two safe',
    'places, and off the machines where agents run.\n',
    'To use it: unregret list --member NAME --kit THIS_FILE\n',
    ...codes,
  ].join('\n');
}

function digitsOf(seed: Uint8Array): string {
  const check = createHash('sha256').update(MARK).update(seed).digest().subarray(0, CHECK_BYTES);
  return Buffer.concat([seed, check]).toString('hex');
}
