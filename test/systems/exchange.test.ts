import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { machine, WINDOWS } from './machine.ts';

/** A folder that runs on different systems share. Each leaves its backups there, and exports all that it finds. */
const SHARED = process.env.UNREGRET_TEST_EXCHANGE;
/** Names that Windows would read as a drive, and as a way out of the folder. */
const HOSTILE = ['data/C:/a', String.raw`data/..\..\..\..\b`];

it("exports this system's backup, and those of the others", async () => {
  const made = machine().write({ 'data/sub/é.txt': 'one\r\ntwo\n', 'data/locked': 'x' });
  if (!WINDOWS) made.write(Object.fromEntries(HOSTILE.map((name) => [name, 'odd'])));
  fs.chmodSync(made.at('data/locked'), 0o444);
  fs.utimesSync(made.at('data/locked'), 1e9, 1e9);
  const { id = '' } = await made.call('rm -rf data', () => made.remove('data'));
  await (await made.guard()).flush();
  await made.close();
  const shared = SHARED ?? path.join(made.root, 'shared');
  const kept = (file: string) => !/(?:cache|spool|watch|resident-.*)$/.test(file);
  fs.cpSync(made.own, path.join(shared, `${process.platform}-${id}`), { recursive: true, filter: kept });

  for (const name of fs.readdirSync(shared)) {
    const [from, backup = ''] = name.split('-');
    const reader = machine();
    fs.cpSync(path.join(shared, name), reader.own, { recursive: true });
    expect(await reader.json('export', backup, 'out'), name).toMatchObject({ ok: true });
    const all = fs.readdirSync(reader.at('out/files'), { recursive: true, encoding: 'utf8' });
    const data = `out/files/${all.find((file) => path.basename(file) === 'data')}`;
    const { mode, mtimeMs } = fs.statSync(reader.at(`${data}/locked`));
    expect([reader.read(`${data}/sub/é.txt`), mode & 0o600, mtimeMs]).toEqual(['one\r\ntwo\n', 0o400, 1e12]);
    expect(fs.readdirSync(reader.at(data))).toHaveLength(from === 'win32' ? 2 : 4);
    if (!WINDOWS) expect(fs.statSync(reader.at(`${data}/sub`)).mode & 0o700).toBe(0o700);
  }
});
