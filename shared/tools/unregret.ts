import type { Rule } from '../shell/rules/rule.ts';

/** The commands that are the person's to give. In local mode the agent's user is the admin, so nothing else refuses them. */
const RISKS = new Map([
  ['purge', 'unregret purge deletes backups for good'],
  ['pause', 'unregret pause stops backups for a while'],
  ['uninstall', 'unregret uninstall stops backups, and may delete them'],
]);

function riskOf(args: readonly unknown[]): string | undefined {
  const name = String(args.find((arg) => arg !== '--json'));
  const overwrites =
    ['undo', 'rewind', 'redo'].includes(name) && args.includes('--force') && !args.includes('--dry-run');
  return overwrites ? `unregret ${name} --force overwrites what may be the person's own work` : RISKS.get(name);
}

export const unregret: Rule = {
  programs: ['unregret'],
  claims: (args) => riskOf(args) !== undefined && !args.includes('--help'),
  apply: (run) => run.gap('store-at-risk', riskOf(run.args) ?? '', true),
};
