import { LONGEST_PAUSE_MILLISECONDS, mayPause, pause } from '../../../core/planning/pause.ts';
import { refreshPolicy } from '../../../core/planning/service-state.ts';
import { command, UsageError } from '../../command.ts';
import { when } from '../../output.ts';

const MILLISECONDS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export default command({
  usage: `pause [LENGTH]
    Saves nothing before calls for a while: "20m", "2h", at most "1d", and by default an hour.
    Calls are still listed, and each session is told.`,
  args: [0, 1],
  async run({ args: [given = '1h'], output, context }) {
    const [, amount, unit = ''] =
      /^(\d+(?:\.\d+)?) ?(s|m|h|d)(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay)?s?$/.exec(given.trim().toLowerCase()) ?? [];
    const length = Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
    if (!(length > 0 && length <= LONGEST_PAUSE_MILLISECONDS)) {
      throw new UsageError(`A pause takes a length such as "20m" or "2h", of at most a day, not "${given}".`);
    }
    const { account } = await context();
    await refreshPolicy(account);
    if (!mayPause(account)) {
      throw new Error(
        "Your organisation's policy allows no pause. An admin can change that: `unregret policy set backups.overrides.member true`.",
      );
    }
    const until = new Date(Date.now() + length);
    pause(account, until);
    output.result(
      { pausedUntil: until },
      `Backups are paused until ${when(until.toISOString())}. What agents change meanwhile cannot be undone. \`unregret resume\` ends the pause.`,
    );
  },
});
