/** The form: each setting of the policy by its dotted name, and how it is edited. */

export type Setting = { name: string; label: string; hint?: string } & (
  | { type: 'number' | 'limit' | 'text' | 'check' | 'lines' }
  | { type: 'choice'; options: Record<string, string> }
  | { type: 'periods'; key: string }
);

const plain =
  (type: Exclude<Setting['type'], 'choice' | 'periods'>) =>
  (name: string, label: string, hint?: string): Setting => ({ type, name, label, hint });
const number = plain('number');
/** A number, or nothing for no limit. */
const limit = plain('limit');
const text = plain('text');
const check = plain('check');
const lines = plain('lines');

function choice(name: string, label: string, options: Record<string, string>, hint?: string): Setting {
  return { type: 'choice', name, label, options, hint };
}

/** Days for each of some names. `key` says what a name is. */
function periods(name: string, label: string, key: string, hint: string): Setting {
  return { type: 'periods', name, label, key, hint };
}

export const GROUPS: { title: string; about: string; settings: Setting[] }[] = [
  {
    title: 'Retention',
    about: 'A change applies to existing backups too. Where several periods apply, the longest wins.',
    settings: [
      number('retention.days', 'Days to keep a backup', 'From when it is stored.'),
      number(
        'retention.minimumDays',
        'Days before anyone can purge',
        'Lowering it frees no backup that it has covered.',
      ),
      number('retention.delayHours', 'Hours before a shortening applies', 'Also after a pin or a hold is lifted.'),
      periods('retention.kinds', 'Periods by kind', 'Kind', 'Such as `files`, `git` or `sql`.'),
      periods('retention.projects', 'Periods by project', 'Project', 'As the timeline names it.'),
    ],
  },
  {
    title: 'Gaps',
    about: 'For a call that is known to destroy something that could not be saved.',
    settings: [
      choice(
        'onGap',
        'On a gap',
        { ask: 'Ask the person', deny: 'Deny the call', warn: 'Warn, and go ahead' },
        'An agent that cannot ask denies.',
      ),
      choice('durability', 'A call waits until its backup is', {
        auto: 'On disk; in CI, uploaded',
        local: 'On disk',
        remote: 'Uploaded',
      }),
      check('doors.privileged', 'A backup may use sudo, as the call does'),
      check('doors.remote', 'A backup may reach another machine, as the call does'),
    ],
  },
  {
    title: 'Privacy',
    about: 'What leaves a machine for planning, and what is never saved.',
    settings: [
      choice(
        'privacy.planning',
        'The service sees',
        { redacted: 'Calls, without secrets', full: 'Calls as they are', local: 'No calls' },
        'With no calls, the timeline shows none either.',
      ),
      check('privacy.prompts', 'Backups hold the prompts that led to them'),
      check('privacy.model.calls', 'A model may see calls'),
      check('privacy.model.probes', 'A model may see what its probes print'),
      check('privacy.model.prompts', "A model may see the user's last prompt"),
      lines('privacy.neverCapture.paths', 'Paths never to save', 'One shell pattern a line.'),
      lines('privacy.neverCapture.tables', 'Tables never to save'),
      lines('privacy.neverCapture.hosts', 'Hosts never to save from'),
    ],
  },
  {
    title: 'Mode',
    about: 'Which calls are worth a backup. A skipped call shows as not saved.',
    settings: [
      choice('backups.mode', 'Back up', {
        full: 'Every change',
        'high-impact': 'High-impact changes',
        'beyond-request': 'What was not asked for',
        'human-work': "Changes to people's work",
        preference: 'What the preference says',
      }),
      text('backups.preference', 'Preference', 'What to back up, in plain words, for a model to judge.'),
      check('backups.overrides.member', "A member's settings may choose another mode"),
      check('backups.overrides.project', "A project's file may choose another mode"),
    ],
  },
  {
    title: 'Model',
    about: 'For calls that no rule understands. `unregret model set` chooses the model.',
    settings: [
      choice('model.learning', 'Learn rules', {
        off: 'Never',
        review: 'For an admin to review',
        auto: 'And use them at once',
      }),
      number('model.budget.dailyDollars', 'Dollars a day'),
      number('model.budget.dailyTokens', 'Tokens a day'),
      number('model.budget.rounds', 'Turns for a call'),
      number('model.budget.tokens', 'Tokens for a call'),
      number('model.budget.seconds', 'Seconds for a call'),
    ],
  },
  {
    title: 'Quotas',
    about: 'When one is full, new backups wait on their machines. Nothing is deleted.',
    settings: [
      limit('quota.gigabytes', 'Gigabytes in all', 'Empty for no limit.'),
      limit('quota.memberGigabytes', 'Gigabytes for each member', 'Empty for no limit.'),
    ],
  },
];

export const SETTINGS: Setting[] = GROUPS.flatMap(({ settings }) => settings);
