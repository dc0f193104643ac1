import type { Rule } from '../shell/rules/rule.ts';

/** The rule for `unregret purge`. In local mode the agent's user is the admin, so the service would not refuse it. */
export const unregret: Rule = {
  programs: ['unregret'],
  claims: (args) => args.find((arg) => arg !== '--json') === 'purge' && !args.includes('--help'),
  apply: (run) => run.gap('store-at-risk', 'unregret purge deletes backups for good', true),
};
