import { nameFromBytes, nameToBytes } from '../../../shared/format/names.ts';
import { crontabOf } from '../../../shared/kinds/crontab/commands.ts';
import { CrontabTarget } from '../../../shared/kinds/crontab/target.ts';
import { defineDriver } from '../driver.ts';
import { mergeTables } from './merge.ts';

interface Scope extends CrontabTarget {
  /** The crontab's user, even if the call does not name one. */
  owner: string;
}

/** `null` is no crontab. That is an item too, so jobs added after `crontab -r` can be merged with the lost ones. */
interface Table {
  text: string | null;
}

/** The first message is from Vixie cron and its descendants, the second from BusyBox. */
const NO_TABLE = /no crontab for|can't open '[^/']+': No such file/;

/** A user's cron jobs, as one item under the user's name: the order of the lines is part of their meaning. */
export const crontab = defineDriver<unknown, Scope, Table>({
  kind: 'crontab',
  describe: (owner) => `the crontab of ${owner}`,
  covers: ({ owner }, key) => key === owner,

  async resolve(target, door) {
    const { user } = CrontabTarget.parse(target);
    if (user !== undefined) return { user, owner: user };
    const { status, stdout, stderr } = await door.run(['id', '-un']);
    if (status !== 0) throw new Error(stderr.trim());
    // What a login script prints comes first, and would end up in the table.
    const [owner = '', ...noise] = stdout.toString().trim().split('\n');
    if (noise.length > 0) throw new Error('the login there prints text of its own, which would mix with the table');
    return { owner };
  },

  async *read(scope, door) {
    const { status, stdout, stderr } = await door.run(crontabOf(scope, '-l'), { env: { LC_ALL: 'C' } });
    if (status !== 0 && !NO_TABLE.test(stderr)) throw new Error(stderr.trim() || `crontab exited with ${status}`);
    yield { key: scope.owner, meta: { text: status === 0 ? nameFromBytes(stdout) : null } };
  },

  merge(before, after, now) {
    const text = mergeTables(before.meta.text ?? '', after.meta.text ?? '', now.meta.text ?? '');
    return text === undefined ? undefined : { ...now, meta: { text: text || (before.meta.text === '' ? '' : null) } };
  },

  async *apply(changes, door, { scope }) {
    for await (const { key, to } of changes) {
      const text = to?.meta.text ?? null;
      const { status, stderr } = await (text === null
        ? door.run(crontabOf(scope, '-r'))
        : door.run(crontabOf(scope, '-'), { input: nameToBytes(text) }));
      yield status === 0 ? { key, status: 'applied' } : { key, status: 'failed', detail: stderr.trim() };
    }
  },
});
