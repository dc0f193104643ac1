import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { sqliteLibrary } from '../../../system/disk/syscalls.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { StoredItem } from '../../driver.ts';
import { noteCounters } from '../sqlite/counters.ts';
import { addressOf, committedHeader, isDatabase } from '../sqlite/sqlite.ts';
import { heldOpen } from './obstacles.ts';
import { type Shortfall, setAttributes, withStaged } from './write.ts';

/**
 * Copies one database over another with SQLite's backup API, which `libsql` does not offer. Takes the write lock,
 * prints `locked`, and commits only when told to. Runs as a separate process, since closing a file drops its locks.
 */
const WRITER = `
  const [koffi, library, from, to] = process.argv.slice(1);
  const say = (line) => require('node:fs').writeSync(1, line + '\\n');
  let sqlite;
  try { sqlite = require(koffi).load(library); } catch { say(library + ' is not installed'); process.exit(); }
  const call = (name, result, parameters) => sqlite.func('sqlite3_' + name, result, parameters);
  const open = sqlite.func('int sqlite3_open_v2(const char *, _Out_ void **, int, const char *)');
  const [source, target] = [[from, 0x41], [to, 0x42]].map(([address, flags]) => {
    const database = [null];
    open(address, database, flags, null);
    return database[0];
  });
  call('busy_timeout', 'int', ['void *', 'int'])(target, 10000);
  const backup = call('backup_init', 'void *', ['void *', 'str', 'void *', 'str'])(target, 'main', source, 'main');
  const step = (pages) => (backup ? call('backup_step', 'int', ['void *', 'int'])(backup, pages) : 14);
  const end = (code) => {
    call('backup_finish', 'int', ['void *'])(backup);
    call('close', 'int', ['void *'])(target);
    say(code === 101 ? 'done' : call('errstr', 'str', ['int'])(code));
    process.exit();
  };
  const locking = step(0);
  if (locking !== 0) end(locking);
  say('locked');
  process.stdin.on('data', () => end(step(-1))).on('end', () => end(4));`;

/**
 * Puts a database back in one transaction, so that programs that have it open go on with it.
 * `check` runs while no other program can commit, and throws if one has.
 */
export function restoreOpenDatabase(
  item: StoredItem<FileMeta>,
  program: string,
  check: () => Promise<void>,
): Promise<Shortfall> {
  const refusal = (why: string): Error => heldOpen('conflict', program, why);
  return withStaged(item, async (staged) => {
    if (!isDatabase(staged)) throw refusal('it was no database before');
    const [saved, present] = [committedHeader(staged), committedHeader(item.key)];
    const inLogMode = present[18] === 2;
    if (inLogMode && saved.readUInt16BE(16) !== present.readUInt16BE(16)) {
      throw refusal('its page size cannot be changed back in WAL mode');
    }
    const koffi = createRequire(import.meta.url).resolve('koffi');
    const argv = ['-e', WRITER, koffi, sqliteLibrary, addressOf(staged, 'immutable=1'), addressOf(item.key, 'mode=rw')];
    const writer = spawn(process.execPath, argv, { env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
    await once(writer, 'spawn');
    const ended = once(writer, 'close');
    writer.stdin.on('error', () => {}); // The writer's last line says why it ended.
    const lines = createInterface(writer.stdout)[Symbol.asyncIterator]();
    const hear = async (wanted: string): Promise<void> => {
      const { value = 'it ended early' } = await lines.next();
      if (value !== wanted) throw refusal(`SQLite could not write it (${value})`);
    };
    try {
      await hear('locked');
      await check();
      writer.stdin.write('commit\n');
      await hear('done');
    } finally {
      writer.stdin.end();
      await ended;
    }
    noteCounters(item.key, committedHeader(item.key), saved);
    const shortfall = setAttributes(item.key, item.meta);
    return shortfall ?? (inLogMode && saved[18] !== 2 ? `it stays in WAL mode, for ${program} has it open` : undefined);
  });
}
