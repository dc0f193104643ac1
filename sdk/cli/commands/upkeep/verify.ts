import { History } from '../../../core/undo/history.ts';
import { type Verified, Verifier } from '../../../core/undo/verify.ts';
import { command, EXIT } from '../../command.ts';
import { count, table } from '../../output.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';

export default command({
  usage: `verify [ID]
    Downloads and decrypts every backup, or one, and checks each chunk against its hash.${READING_USAGE}`,
  options: READING,
  args: [0, 1],
  async run(run) {
    const [id] = run.args;
    const { output } = run;
    const { account, reading } = await readingContext(run);
    await account.vault.flush().catch(() => {}); // Backups that fail to upload are verified in the spool.
    const history = new History(account, reading);
    const verifier = new Verifier(history);
    const damaged: Verified[] = [];
    let [checked, locked] = [0, 0];
    for await (const record of id === undefined ? history.records() : [(await history.find(id)).record]) {
      if (await history.isLocked(record)) {
        locked++;
        continue;
      }
      const verified = await verifier.verify(record);
      if (verified.damaged > 0) damaged.push(verified);
      checked++;
    }
    const rows = damaged.map((one) => [one.id, `${one.damaged} of ${count(one.chunks, 'chunk')}`, one.title ?? '']);
    output.result({ ok: damaged.length + locked === 0, checked, damaged, locked }, [
      `${count(checked, 'backup')} read back, ${damaged.length || 'none'} damaged.`,
      ...(locked > 0 ? [`${count(locked, 'backup')} locked, and not checked.`] : []),
      ...table(rows, '  '),
      ...(damaged.length > 0 ? ['Undo restores what is whole in them, and names the rest.'] : []),
    ]);
    return damaged.length > 0 ? EXIT.failed : locked > 0 ? EXIT.incomplete : EXIT.done;
  },
});
