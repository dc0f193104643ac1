import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { KitKey } from '../../../../sdk/vault/custody/kit.ts';
import { readKit, writeKit } from '../../../../sdk/vault/custody/kit-file.ts';
import { scratch } from '../../../support/scratch.ts';

const ORG = { id: 'a'.repeat(26), name: 'acme' };
const CODE = 'URK1-000102-030405-060708-090A0B-0C0D0E-0F1011\n     121314-151617-18191A-1B1C1D-1E1FDF-855019';
const KEY_ID = '3dd67b8a1606573446808af7029e55fa';

async function read(content: string | Buffer) {
  const file = path.join(scratch().root, 'kit');
  fs.writeFileSync(file, content);
  return (await readKit(file)).keys.map(({ id }) => id);
}

test('the code and the key that a seed gives are fixed, because kits are kept for years', async () => {
  const file = path.join(scratch().root, 'kit');
  const key = await KitKey.from(Uint8Array.from({ length: 32 }, (_, index) => index));
  await writeKit(file, ORG, [key]);
  expect([key.id, fs.readFileSync(file, 'utf8')]).toEqual([KEY_ID, expect.stringContaining(CODE)]);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

test.each([
  ['CRLF and a byte-order mark', `\ufeffkit\r\n${CODE.replace('\n', '\r\n')}\r\n`],
  ['lower case', CODE.toLowerCase()],
  ['one line with no dashes', CODE.replace(/[\s-]/g, '')],
  ['a quoted mail', `On Friday they wrote:\n> > ${CODE.replace('\n', '\n> > ')}\n> Best, a friend`],
  ['dashes and spaces from a word processor', CODE.replaceAll('-', '\u00a0\u2013 ')],
  ['letters typed for digits', CODE.replaceAll('0', 'O').replaceAll('1', 'l')],
  ["a password manager's export", JSON.stringify({ title: 'kit', notes: CODE.replace('\n', '\r\n') })],
  ['a note that mentions the mark, and two copies', `The code starts with URK1.\n\n${CODE}\n\n${CODE}`],
])('a kit is read after %s', async (_, content) => {
  expect(await read(content)).toEqual([KEY_ID]);
});

test.each([
  ['a wrong digit', `kit\r\n\r\n${CODE.replace('0A0B', '0A0C')}`, /code on line 3 .* is mistyped or cut short/],
  ['a lost line', CODE.split('\n')[0], /code on line 1 .* is mistyped or cut short/],
  ['UTF-16', Buffer.from(`\ufeff${CODE}`, 'utf16le'), /not valid UTF-8. Save it as UTF-8/],
  ['no code', 'my shopping list', /is not a recovery kit/],
  ['nothing', '', /is not a recovery kit/],
  ['too much', `${CODE}${' '.repeat(1 << 20)}`, /larger than the limit/],
])('a kit with %s is refused, with the cause', async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('a kit never replaces a file, and the name that the service gives cannot add to it', async () => {
  const file = path.join(scratch().root, 'kit');
  const [key, other] = [await KitKey.from(), await KitKey.from()];
  await writeKit(file, { ...ORG, name: `Turki ${CODE}` }, [key]);
  await expect(writeKit(file, ORG, [other])).rejects.toThrow(/Nothing was changed.*it exists/);
  expect((await readKit(file)).keys.map(({ id }) => id)).toEqual([key.id]);
});
