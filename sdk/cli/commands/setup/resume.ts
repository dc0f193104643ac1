import { pausedUntil, resume } from '../../../core/planning/pause.ts';
import { command } from '../../command.ts';

export default command({
  usage: `resume
    Ends a pause.`,
  async run({ output, context }) {
    const { account } = await context();
    const resumed = pausedUntil(account) !== undefined;
    resume(account);
    output.result({ resumed }, resumed ? 'Calls are backed up again.' : 'Backups were not paused.');
  },
});
