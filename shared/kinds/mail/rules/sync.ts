import { parseOptions } from '../../../shell/rules/options.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { type MailTarget, SyncClient } from '../target.ts';

const OPTIONS = {
  mbsync: { config: '-c= --config=', harmless: '-h --help -v --version -l --list -y --dry-run', other: '-a --all' },
  offlineimap: { config: '-c=', harmless: '-h --help -V --version --info --dry-run', other: '-a= -d= -f= -k= -l= -u=' },
  imapfilter: { config: '-c=', harmless: '-V -n', other: '-d= -e= -l= -p= -t=' },
};
const PLACES = ['HOME', 'XDG_CONFIG_HOME', 'IMAPFILTER_HOME'];

/**
 * What a sync client deletes depends on local state or a program, so all its accounts' folders are saved as a
 * precaution.
 */
export const mailSync: Rule = {
  programs: SyncClient.options,
  apply(run) {
    const client = SyncClient.parse(run.program.replace(/\d+$/, ''));
    run.opaque(`what ${client} changes is known only when it runs`);
    const options = parseOptions(run.args, OPTIONS[client]);
    if (options.has('harmless')) return;
    const chosen = options.value('config');
    const file = chosen === undefined ? undefined : run.resolve(chosen);
    const known = chosen === undefined ? !PLACES.some((name) => run.assigned.has(name)) : file && !run.changed(file);
    if (!known) return run.gap('unresolved', `${client} uses accounts that are known only when it runs`, false);
    const target: MailTarget = { account: { client, ...(file && { file }) }, effects: [{ does: 'drop' }] };
    run.step({ kind: 'mail', target, reason: `${client} may delete or move mail on its server`, precaution: true });
  },
};
