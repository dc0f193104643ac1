import { redo } from '../../../core/undo/rewind.ts';
import { command } from '../../command.ts';
import { readingContext } from '../../reading.ts';
import { nearbyNames } from '../../report.ts';
import { TAKING_BACK, TAKING_BACK_USAGE, takingBack } from '../../take-back.ts';

export default command({
  usage: `redo [--only PATH] [--dry-run] [--details] [--force] [--yes]
    Takes back the newest undo or rewind here that still stands, and keeps what you have done since.${TAKING_BACK_USAGE}`,
  options: TAKING_BACK,
  async run(run) {
    const context = await readingContext(run);
    return takingBack(run, { verb: 'Take back', shorten: nearbyNames(context) }, (options) => redo(context, options));
  },
});
