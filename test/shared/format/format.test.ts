import { createDecipheriv, createHmac, hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { Accounts } from '../../../sdk/core/account/account.ts';
import { readSettings } from '../../../sdk/system/settings/settings.ts';
import { Chunker } from '../../../shared/format/chunker.ts';
import { nameFromBytes, nameToBytes } from '../../../shared/format/names.ts';
import { readTree, TreeWriter } from '../../../shared/format/tree.ts';
import { seeded } from '../../support/random.ts';
import { all } from '../../support/service.ts';
import { world } from '../../support/world.ts';

/** Written once by format version 1. Never make it again: every later version must open these very bytes. */
const FIXTURE = path.resolve(import.meta.dirname, '../../fixtures/format-1');
const fixture = (name: string) => fs.readFileSync(path.join(FIXTURE, name));
const { backup, after, packs } = JSON.parse(fixture('records.json').toString());
const LONG = 'unregret\n'.repeat(600_000).slice(0, 5_000_000);

describe('the stored fixture', () => {
  it('opens with nothing but docs/internals/format.md and a crypto library', () => {
    const hmac = (key: Buffer, text: string) => createHmac('sha256', key).update(text).digest();
    const vaultKey = Buffer.from(JSON.parse(fixture('vault.json').toString()).key, 'base64');
    const key = (purpose: string) => hmac(vaultKey, `unregret/1/${purpose}`);
    const open = (boxKey: Buffer, place: string, box: Buffer) => {
      const decipher = createDecipheriv('aes-256-gcm', boxKey, box.subarray(1, 13)).setAAD(Buffer.from(place));
      const body = Buffer.concat([
        decipher.setAuthTag(box.subarray(-16)).update(box.subarray(13, -16)),
        decipher.final(),
      ]);
      return body[0] === 1 ? brotliDecompressSync(body.subarray(1)) : body.subarray(1);
    };

    const boxes = new Map<string, Buffer>();
    for (const { id } of packs) {
      const pack = fixture(`packs/${id}`);
      const index = open(
        key('index'),
        `index of pack ${id}`,
        pack.subarray(-4 - pack.readUInt32BE(pack.length - 4), -4),
      );
      let offset = 0;
      for (const [chunkId, length] of JSON.parse(index.toString()).chunks) {
        boxes.set(chunkId, pack.subarray(offset, offset + length));
        offset += length;
      }
    }
    const chunk = (digest: string) =>
      open(hmac(key('chunk'), digest), 'chunk', boxes.get(hmac(key('id'), digest).toString('hex', 0, 16)) as Buffer);
    const content = ({ chunks }: { chunks: string[] }) => Buffer.concat(chunks.map(chunk)).toString();
    const entries = (digest: string) => {
      const node = JSON.parse(chunk(digest).toString());
      return node.entries ?? node.branches.flatMap((branch: { node: string }) => entries(branch.node));
    };
    const sealed = (part: string, text: string) =>
      JSON.parse(open(key('record'), `${part} record ${backup.id}`, Buffer.from(text, 'base64')).toString());

    const manifest = JSON.parse(content(sealed('backup', backup.sealed).manifest));
    const saved = entries(manifest.steps[0].capture.items);
    const named = (name: string) => saved.find((entry: { key: string }) => entry.key.endsWith(`/notes/${name}`));
    expect([manifest.call.input.command, saved.length]).toEqual(['rm -r notes', 309]);
    expect(named('plan.md').meta).toMatchObject({ type: 'file', mode: 0o640, mtime: '1709528767123456789', links: 2 });
    expect([content(named('caf\udce9').content), content(named('long').content) === LONG]).toEqual(['latin\n', true]);
    expect(entries(sealed('after', after.sealed).steps[0].changes)).toEqual(
      saved.map((before: { key: string }) => ({ key: before.key, before })),
    );
  });

  it('opens in this client, from the service and from the spool', async () => {
    const here = world();
    const openAccount = async (accounts: Accounts) => accounts.get(here.env, readSettings(here.env));
    const accounts = new Accounts();
    fs.writeFileSync(path.join((await openAccount(accounts)).folder, 'vault.json'), fixture('vault.json'));
    const { vault } = await openAccount(accounts);
    await vault.keys.register();
    for (const pack of packs) await vault.client.packs.upload(pack, fixture(`packs/${pack.id}`));
    const { leases } = await vault.client.packs.lease({
      vault: vault.id,
      packs: packs.map(({ id }: { id: string }) => id),
    });
    await vault.client.backups.commit({ ...backup, leases });
    await vault.client.backups.commitAfter(backup.id, { ...after, leases });
    fs.cpSync(path.join(FIXTURE, 'spool'), vault.spool.folder, { recursive: true });
    await accounts.close();

    await here.forgetLocalCopies();
    const listed = here.unregret(['list', '--json']).json();
    expect(listed).toMatchObject([
      { title: 'rm waiting.txt', changed: 1, coverage: 'full' },
      { title: 'rm -r notes', changed: 309 },
    ]);
    for (const { id } of listed) expect(here.unregret(['export', id, id]).status).toBe(0);
    expect(
      here.sh(
        'cat */files/tmp/fixture/home/waiting.txt; cd */files/tmp/fixture/home/notes; cat link many/300; stat -c "%h %a" twin; stat -c %F pipe',
      ),
    ).toBe('waiting\nplan\n300\n2 640\nfifo\n');
  });
});

describe('chunks', () => {
  it('are cut where they always were, however the stream arrives', async () => {
    const data = seeded(5).bytes(5 << 20);
    const lengths = async (piece: number) => {
      const pieces = Array.from({ length: Math.ceil(data.length / piece) }, (_, at) =>
        data.subarray(at * piece, (at + 1) * piece),
      );
      return (await all(new Chunker().cut(pieces))).map(({ length }) => length);
    };
    expect(await lengths(65_521)).toEqual(await lengths(data.length));
    expect(await lengths(data.length)).toMatchInlineSnapshot(`
      [
        938150,
        649826,
        1036863,
        667435,
        754103,
        1068631,
        127872,
      ]
    `);
  });
});

describe('a tree', () => {
  it.each([0, 1, 129, 40_000])(
    'of %i entries reads back from any key, and shares all but one path with its edit',
    async (count) => {
      const nodes = new Map<string, Uint8Array>();
      const write = (entries: { key: string }[]) => {
        const tree = new TreeWriter((node) => {
          nodes.set(hash('sha256', node), node);
          return hash('sha256', node);
        });
        for (const entry of entries) tree.add(entry);
        return tree.finish();
      };
      const entries = Array.from({ length: count }, (_, at) => ({ key: String(at).padStart(6, '0') }));
      const root = write(entries);
      const read = async (digest: string) => nodes.get(digest) as Uint8Array;
      expect(await all(readTree(root, read))).toEqual(entries);
      expect(await all(readTree(root, read, '000100'))).toEqual(entries.slice(100));
      const before = nodes.size;
      write(entries.toSpliced(count >> 1, 1));
      expect(nodes.size - before).toBeLessThan(5);
    },
  );
});

it('any bytes make a name that survives JSON', () => {
  const random = seeded(9);
  const pieces = [
    [0x61],
    [0xff],
    [0xc3, 0xa9],
    [0xc3],
    [0xef, 0xbf, 0xbd],
    [0xed, 0xb2, 0x80],
    [0xf0, 0x9f, 0x92, 0x80],
    [0xef, 0xbb, 0xbf],
  ];
  for (let round = 0; round < 500; round++) {
    const bytes = Uint8Array.from(Array.from({ length: 5 }, () => random.pick(pieces)).flat());
    expect(nameToBytes(JSON.parse(JSON.stringify(nameFromBytes(bytes))))).toEqual(bytes);
  }
});
