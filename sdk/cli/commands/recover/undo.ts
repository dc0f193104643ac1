import { undo } from '../../../core/undo/undo.ts';
import { command, UsageError } from '../../command.ts';
import { namedSession, readingContext } from '../../reading.ts';
import { TAKING_BACK, TAKING_BACK_USAGE, takingBack } from '../../take-back.ts';

const STUCK = 'The next `unregret undo` means this call again. To go past it, give an older id from `unregret list`.';

export default command({
  usage: `undo [ID] [--session S] [--only PATH] [--dry-run] [--details] [--force] [--yes]
    Takes back what a call did, and keeps later work. Without an ID: the newest change here that is not undone.
    --session S  every call of a session, as one change${TAKING_BACK_USAGE}`,
  options: { ...TAKING_BACK, session: { type: 'string' } },
  args: [0, 1],
  async run(run) {
    const [id] = run.args;
    if (id !== undefined && run.flags.session !== undefined) throw new UsageError('Give an ID or --session, not both.');
    const context = await readingContext(run);
    const session = await namedSession(context, run.flags);
    const ifStuck = (id ?? session) === undefined ? STUCK : undefined;
    return takingBack(run, { ifStuck }, (options) => undo(context, { ...options, id, session }));
  },
});
