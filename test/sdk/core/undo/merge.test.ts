import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { mergeText } from '../../../../sdk/kinds/files/restore/merge-text.ts';
import { MOST_MERGED_BYTES } from '../../../../sdk/kinds/files/restore/rebase.ts';
import { seeded } from '../../../support/random.ts';
import { world } from '../../../support/world.ts';

const statuses = ({ items }) => items.map(({ status }) => status);
const merged = (...versions: [string, string, string]) =>
  mergeText(...(versions.map((text) => Buffer.from(text, 'latin1')) as [Buffer, Buffer, Buffer]))?.toString('latin1');

describe('merging text', () => {
  it.each([
    ['CRLF', 'a\r\nb\r\nc\r\n', 'A\r\nb\r\nc\r\n', 'A\r\nb\r\nC\n', 'a\r\nb\r\nC\n'],
    ['no final newline', 'a\nb\nc', 'A\nb\nc', 'A\nb\nc\nd', 'a\nb\nc\nd'],
    ['a final newline that the call added', 'a\nb\nc', 'a\nb\nc\n', 'A\nb\nc\n', 'A\nb\nc'],
    ['a byte-order mark', '\xef\xbb\xbfa\nb\nc\n', 'a\nb\nc\n', 'a\nb\nC\n', '\xef\xbb\xbfa\nb\nC\n'],
    ['bytes that are not UTF-8', '\xe9\n\xff\n\x85\n', 'e\n\xff\n\x85\n', 'e\n\xff\n\xc3\n', '\xe9\n\xff\n\xc3\n'],
    ['a hunk that was taken back by hand', 'a\nb\nc\n', 'A\nb\nC\n', 'a\nb\nC\n', 'a\nb\nc\n'],
  ])('keeps every byte with %s', (_, before, after, now, wanted) => expect(merged(before, after, now)).toBe(wanted));

  it.each([
    ['the same line', 'a\nb\n', 'A\nb\n', 'mine\nb\n'],
    ["a line right below the call's", 'a\n', 'A\n', 'A\nmine\n'],
    ['a binary file', 'a\n\0\nc\n', 'A\n\0\nc\n', 'A\n\0\nC\n'],
  ])('refuses %s', (_, before, after, now) => expect(merged(before, after, now)).toBeUndefined());

  it('never takes a change back twice among repeated lines', () => {
    const { below, pick } = seeded(1);
    const line = () => `${pick(['', '}', '', below(1e6), below(1e6)])}\n`;
    const lines = (count: number) => Array.from({ length: count }, line);
    let clean = 0;
    for (let round = 0; round < 400; round++) {
      const after = lines(12);
      const edited = () => after.toSpliced(below(12), below(3), ...lines(below(4))).join('');
      const before = edited();
      const once = merged(before, after.join(''), edited());
      if (once === undefined) continue;
      expect([once, undefined]).toContain(merged(before, after.join(''), once));
      clean++;
    }
    expect(clean).toBeGreaterThan(200);
    const [before, after] = ['x\n}\n\n}\ny\n', 'x\n}\ny\n'];
    expect(['}\n\n}\ny\n', undefined]).toContain(merged(before, after, '}\n\n}\ny\n'));
  });
});

describe('undo of a file that was edited again', () => {
  it('merges lines and modes, from the service too, and can itself be undone after more edits', async () => {
    const here = world();
    here.sh('seq 9 >a');
    await here.call('sed -i s/1/agent/ a; chmod 755 a');
    here.sh('echo mine >>a');
    await here.forgetLocalCopies();
    expect((await here.guard.undo({ dryRun: true })).items).toMatchObject([{ status: 'ready', merges: true }]);
    const report = await here.guard.undo();
    expect([report.ok, statuses(report)]).toEqual([true, ['merged']]);
    expect(here.sh('xargs <a; stat -c %a a')).toBe('1 2 3 4 5 6 7 8 9 mine\n644\n');

    here.sh('sed -i s/5/five/ a');
    expect(statuses(await here.guard.undo({ id: report.undo }))).toEqual(['merged']);
    expect(here.sh('xargs <a; stat -c %a a')).toBe('agent 2 3 4 five 6 7 8 9 mine\n755\n');
  });

  it('keeps both names of a file with a hard link', async () => {
    const here = world();
    here.sh('seq 5 >a; ln a b');
    await here.call('echo agent | tee -a a; touch b');
    here.sh('{ echo mine; cat a; } >~/new; cat ~/new >a');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('xargs <b; stat -c %h a')).toBe('mine 1 2 3 4 5\n2\n');
  });

  it("reports a newer call's conflict although an older call merges", async () => {
    const here = world();
    here.sh('seq 9 >a');
    await here.call('sed -i s/1/older/ a');
    await here.call('sed -i s/9/newer/ a');
    here.sh('sed -i s/newer/mine/ a');
    expect((await here.guard.undo({ session: 'session', dryRun: true })).ok).toBe(false);
    expect((await here.guard.undo({ session: 'session' })).ok).toBe(false);
    expect(here.sh('tail -n 1 a')).toBe('mine\n');
  });

  it('is a conflict past the size limit', async () => {
    const here = world();
    fs.writeFileSync(`${here.cwd}/a`, `first\n${'line\n'.repeat(MOST_MERGED_BYTES.text / 5)}`);
    await here.call('sed -i 1s/first/agent/ a');
    here.sh('echo mine >>a');
    expect(statuses(await here.guard.undo())).toEqual(['conflict']);
  });

  it("takes a session's edits out from among a person's, and foresees that", async () => {
    const { below, chance } = seeded(3);
    const here = world();
    const wanted = Array.from({ length: 30 }, (_, at) => `line ${at}\n`);
    fs.writeFileSync(`${here.cwd}/a`, wanted.join(''));
    for (let edit = 0; edit < 16; edit++) {
      const byAgent = chance(0.5);
      const at = below(7) * 4 + (byAgent ? 0 : 2);
      const command = `sed -i '${at + 1}s/.*/edit ${edit}/' a`;
      if (byAgent) await here.call(command);
      else here.sh(command);
      if (!byAgent) wanted[at] = `edit ${edit}\n`;
    }
    const edited = here.sh('cat a');
    expect((await here.guard.undo({ session: 'session', dryRun: true })).ok).toBe(true);
    const report = await here.guard.undo({ session: 'session' });
    expect([report.ok, here.sh('cat a')]).toEqual([true, wanted.join('')]);
    await here.guard.undo({ id: report.undo });
    expect(here.sh('cat a')).toBe(edited);
  });
});
