import fs from 'node:fs';
import path from 'node:path';
import { Readable } from 'node:stream';
import Database from 'libsql';
import { Header } from 'tar/header';
import { describe, expect, it } from 'vitest';
import { filesIn } from '../../sdk/integrations/harnesses/dialect/patch.ts';
import { HARNESSES } from '../../sdk/integrations/harnesses/registry.ts';
import { configuredLaunches } from '../../sdk/kinds/common/mcp/configured.ts';
import { parseLine } from '../../sdk/kinds/common/mcp/messages.ts';
import { END_OF_ARCHIVE, fileHeader, members, padding } from '../../sdk/kinds/common/tar/archive.ts';
import { Bytes } from '../../sdk/kinds/common/tar/bytes.ts';
import { encodeRecords } from '../../sdk/kinds/common/tar/pax.ts';
import { readIndex } from '../../sdk/kinds/files/repositories/index-file.ts';
import { packedRefs } from '../../sdk/kinds/files/repositories/packed-refs.ts';
import { readLog } from '../../sdk/kinds/files/sqlite/log.ts';
import { hashOf, primitives } from '../../sdk/system/primitives.ts';
import { json5 } from '../../sdk/system/settings/formats/json5.ts';
import { Jsonc, type Syntax } from '../../sdk/system/settings/formats/jsonc.ts';
import { YamlList } from '../../sdk/system/settings/formats/yaml.ts';
import { readProjectSettings } from '../../sdk/system/settings/settings.ts';
import { KitKey } from '../../sdk/vault/custody/kit.ts';
import { readKit, writeKit } from '../../sdk/vault/custody/kit-file.ts';
import { Segment } from '../../sdk/vault/spool/segment.ts';
import { SegmentWriter } from '../../sdk/vault/spool/segment-writer.ts';
import { VaultCipher } from '../../shared/format/cipher.ts';
import { PackBuilder, readPackIndex } from '../../shared/format/pack.ts';
import { readTree, TreeWriter } from '../../shared/format/tree.ts';
import { readDotenv } from '../../shared/kinds/sql/dotenv.ts';
import { siteIn } from '../sdk/integrations/harnesses/site.ts';
import { seeded } from '../support/random.ts';
import { scratch } from '../support/scratch.ts';
import { runHere } from '../support/served.ts';
import { all } from '../support/service.ts';
import { world } from '../support/world.ts';
import { fuzz } from './rig/fuzz.ts';
import { inFile, put } from './rig/inputs.ts';

const rounds = 500;
const HARNESS_NAMES = Object.keys(HARNESSES);

describe('our own formats', () => {
  const chunks = [seeded(1).bytes(40), Buffer.from('text '.repeat(40))];

  it('a pack gives the right chunks or none', async () => {
    const cipher = new VaultCipher(seeded(1).bytes(32), primitives);
    const builder = new PackBuilder();
    for (const chunk of chunks) builder.add(hashOf(chunk), await cipher.sealChunk(hashOf(chunk), chunk));
    const { bytes, indexSize } = await builder.finish('pack', cipher);
    const read = async (pack: Buffer) => {
      for (const { id, offset, length } of await readPackIndex('pack', pack.subarray(-indexSize), cipher)) {
        expect(hashOf(await cipher.openChunk(id, pack.subarray(offset, offset + length)))).toBe(id);
      }
    };
    await fuzz({ samples: [bytes], rounds, read, refusals: ['Damaged'] });
  });

  it('a segment gives the right chunks or none', async () => {
    const writer = new SegmentWriter(`${scratch().root}/one.segment`);
    for (const chunk of chunks) writer.add(hashOf(chunk), chunk);
    await writer.publish({ durable: false });
    const check = inFile(writer.file, () => {
      const segment = new Segment(writer.file);
      for (const { hash } of segment.spans()) expect(hashOf(segment.read(hash))).toBe(hash);
    });
    const whole = fs.readFileSync(writer.file);
    await fuzz({ samples: [whole], rounds, read: check, refusals: ['Damaged'] });

    const start = whole.length - 4 - whole.readUInt32BE(whole.length - 4);
    const withIndex = (index: Buffer) => {
      const trailer = Buffer.alloc(4);
      trailer.writeUInt32BE(index.length);
      return check(Buffer.concat([whole.subarray(0, start), index, trailer]));
    };
    await fuzz({ samples: [whole.subarray(start, -4)], rounds, read: withIndex, refusals: ['Damaged'] });
  });

  it('trees', async () => {
    const nodes = new Map<string, Uint8Array>();
    const tree = new TreeWriter((node) => nodes.set(hashOf(node), node) && hashOf(node));
    for (let key = 1000; key < 1300; key++) tree.add({ key: String(key) });
    tree.finish();
    const read = (root: Buffer) =>
      all(readTree('root', async (hash) => (hash === 'root' ? root : (nodes.get(hash) ?? new Uint8Array()))));
    await fuzz({ samples: [...nodes.values()], rounds, read, refusals: ['Damaged'] });
  });

  it('a recovery kit', async () => {
    const file = `${scratch().root}/kit`;
    await writeKit(file, { id: 'org', name: 'acme' }, [await KitKey.from(seeded(1).bytes(32))]);
    const read = inFile(file, () => readKit(file));
    await fuzz({ samples: [fs.readFileSync(file)], rounds: 200, read, refusals: ['InvalidInput'] });
  });
});

describe("other programs' formats", () => {
  const readArchive = async (archive: Buffer) => {
    for await (const { open, size } of members(new Bytes(Readable.from([archive])))) {
      let length = 0;
      // Holes take no room in an archive, so a file may claim any size.
      for await (const piece of open()) {
        length += piece.length;
        if (length > 8 << 20) return;
      }
      expect(length).toBe(size);
    }
  };

  it('tar archives', async () => {
    const here = scratch();
    here.sh(
      `mkdir d; echo a >d/${'long'.repeat(30)}; ln -s a d/link; for f in posix gnu; do tar -b1 --format=$f -cf $f d; done`,
    );
    const samples = ['posix', 'gnu'].map((name) => fs.readFileSync(`${here.cwd}/${name}`));
    await fuzz({ samples, rounds, read: readArchive, refusals: ['Error'] });
  });

  it('pax records, and maps of holes', async () => {
    const meta = { type: 'file', mode: 0o600, uid: 0, gid: 0, mtime: '0' } as const;
    const read = (input: Buffer) => {
      const [records = '', map = ''] = input.toString('latin1').split('|');
      const pairs = records.split(' ').map((pair) => pair.split('='));
      const body = encodeRecords(pairs.map(([key, value = '']) => [key, Buffer.from(value, 'latin1')]));
      const content = Buffer.from(`${map.slice(0, 512).padEnd(512, '\0')}abcd`, 'latin1');
      const headers = fileHeader('/file', meta, content.length);
      const extension = Buffer.alloc(512);
      new Header({ type: 'ExtendedHeader', path: 'PaxHeader', size: body.length, mtime: new Date(0) }).encode(
        extension,
      );
      const parts = [extension, body, padding(body.length), headers.subarray(-512), content, padding(content.length)];
      return readArchive(Buffer.concat([...parts, END_OF_ARCHIVE]));
    };
    const samples = [
      'path=a mtime=-1.5 uid=1 size=516 SCHILY.xattr.user.a%3D=b',
      'GNU.sparse.realsize=20|2\n0\n2\n10\n2\n',
    ];
    await fuzz({ samples, rounds, read, refusals: ['Error'] });
  });

  it("git's index and packed refs", async () => {
    const here = scratch();
    const gitDir = `${here.cwd}/.git`;
    here.sh(
      'git init -q; mkdir d; touch d/a d/b c; git add d; git commit -qm a; git add -N c; git tag -am t t; git pack-refs --all',
    );
    const samples = [3, 4].map((version) => {
      here.sh(`git update-index --index-version ${version}`);
      return fs.readFileSync(`${gitDir}/index`);
    });
    await fuzz({ samples, rounds, read: inFile(`${gitDir}/index`, () => readIndex(gitDir)?.blobs()) });
    const refs = `${gitDir}/packed-refs`;
    await fuzz({ samples: [fs.readFileSync(refs)], rounds, read: inFile(refs, () => packedRefs(gitDir)) });
  });

  it("SQLite's log", async () => {
    const { root } = scratch();
    const database = new Database(`${root}/db`);
    database.exec('PRAGMA page_size = 512; PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)');
    const samples = [fs.readFileSync(`${root}/db-wal`)];
    database.close();
    const read = inFile(`${root}/log`, () => {
      const log = readLog(`${root}/log`);
      log.layOver(Buffer.alloc(2048), 0);
      log.close();
    });
    await fuzz({ samples, rounds, read });
  });

  it.each<[string, string, (text: string) => unknown]>([
    ['dotenv', 'export A=\'a\'\nB="${A:-b}\\"$A" # c\nC = $B$B\n', readDotenv],
    ['a patch', '*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-a\n*** End Patch', filesIn],
    ['MCP', '[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}]', parseLine],
  ])('%s', (_, sample, read) => fuzz({ samples: [sample], rounds, read: (input) => read(String(input)) }));
});

describe('what agents write', () => {
  it.each(HARNESS_NAMES)("%s's events", async (name) => {
    const harness = await HARNESSES[name]();
    const recorded = fs.readFileSync(path.join(import.meta.dirname, `../fixtures/harnesses/${name}.jsonl`), 'utf8');
    const read = (input: Buffer) => {
      const payload = parseLine(`{"payload":${input}}`)?.payload;
      harness.sender?.(payload);
      harness.parse(payload, { HOME: '/home/dev' });
      harness.reply({ action: 'deny', message: 'no' }, payload);
    };
    await fuzz({ samples: recorded.trim().split('\n'), rounds: 500, read, refusals: ['InvalidInput'] });
  });

  it.each(HARNESS_NAMES)("%s's settings, which stay as they are if they are refused", async (name) => {
    const harness = await HARNESSES[name]();
    // Not this machine's own paths, so that the inputs are the same everywhere.
    const site = { ...siteIn().site, command: ['/bin/node', '/lib/cli.js'] };
    const { file } = await harness.install(site);
    const read = async (input: Buffer) => {
      put(file, input);
      await harness.inspect(site);
      await harness.install(site).catch((error) => {
        expect(fs.readFileSync(file).equals(input)).toBe(true);
        throw error;
      });
      await harness.uninstall(site);
    };
    await fuzz({ samples: [fs.readFileSync(file)], rounds: 80, read, refusals: ['InvalidInput'] });
  });

  it('settings in JSON with comments, and JSON5', async () => {
    const refusals = ['InvalidInput'];
    const edit = (syntax?: Syntax) => (input: Buffer) =>
      new Jsonc('file', String(input), syntax).append(['a', 'list'], 'ours').set(['b', 'c'], true).get(['a']);
    await fuzz({ samples: ['// c\n{ "a": { "list": [1, "\\u0041",] /* d */ },\n}'], rounds, read: edit(), refusals });
    await fuzz({ samples: ["// c\n{ a: { list: [+1, 0x1f, 'b',] /* d */ },\n}"], rounds, read: edit(json5), refusals });
  });

  it('settings in YAML', async () => {
    const read = (input: Buffer) => new YamlList('file', String(input), ['a', 'list']).append('ours').text;
    await fuzz({
      samples: ['# c\nb: &x 1\na:\n  list:\n    - *x\n    - [d]\n'],
      rounds,
      read,
      refusals: ['InvalidInput'],
    });
  });

  it("a project's settings, and its MCP servers", async () => {
    const { cwd, env } = scratch();
    const settings = inFile(`${cwd}/.unregret.json`, () => readProjectSettings(cwd, env));
    await fuzz({ samples: ['{"project":"a","protect":["~/b"]}'], rounds, read: settings, refusals: ['InvalidInput'] });
    const origin = { harness: 'claude-code', server: 'db', folder: cwd };
    const servers = '{"mcpServers":{"db":{"command":"npx","args":["${A:-a}",1],"env":{"B":"b"},"cwd":"."}}}';
    await fuzz({
      samples: [servers],
      rounds: 500,
      read: inFile(`${cwd}/.mcp.json`, () => configuredLaunches(origin, env)),
    });
  });

  it('transcripts', async () => {
    const here = world(null);
    const [cwd, timestamp] = [here.cwd, '2026-03-01T10:00:00Z'];
    const said = (type: string, block: object) => ({ type, cwd, timestamp, message: { content: [block] } });
    const item = (payload: object) => ({ type: 'response_item', timestamp, payload });
    const samples = [
      said('assistant', { type: 'tool_use', id: 'a', name: 'Bash', input: { command: 'touch a' } }),
      said('assistant', { type: 'tool_use', id: 'b', name: 'Write', input: { file_path: 'b', content: '' } }),
      said('user', { type: 'tool_result', tool_use_id: 'a', content: 'done', is_error: true }),
      { type: 'session_meta', payload: { cwd } },
      item({ type: 'function_call', call_id: 'c', name: 'shell', arguments: '{"command":["touch","c"]}' }),
      item({ type: 'function_call_output', call_id: 'c', output: 'done' }),
    ].map((line) => JSON.stringify(line));
    let lines = 0;
    // Each call has an id of its own, because one that comes again is passed over.
    const read = (line: Buffer) =>
      fs.appendFileSync(`${cwd}/${lines++ % 50}.jsonl`, `${String(line).replace(/id":"/, `$&${lines}`)}\n`);
    await fuzz({ samples, rounds, read });
    const { status, stderr, json } = await runHere(here, ['scan', '--json', cwd]);
    expect([status, stderr]).toEqual([0, '']);
    expect(json().changed).toBeGreaterThan(0);
  });
});
