import { quote } from '../../../../shared/shell/quote.ts';
import { addCheckpoint, checkpointsOf } from '../../../core/history/checkpoints.ts';
import { command } from '../../command.ts';
import { table, when } from '../../output.ts';

export default command({
  usage: `checkpoint [NAME]
    Names this moment in this project, for \`unregret rewind --to NAME\`. Without a NAME, lists the checkpoints.
    It stores nothing: the backups of the calls that follow hold the state, for as long as they are kept.`,
  args: [0, 1],
  async run({ args: [name], output, context }) {
    if (name === undefined) {
      const all = await checkpointsOf(await context());
      const rows = all.map((one) => [when(one.at), one.name]);
      return output.result(
        all,
        all.length > 0 ? table(rows) : 'There is no checkpoint here. `unregret checkpoint NAME` makes one.',
      );
    }
    const made = await addCheckpoint(await context(), name);
    output.result(made, [
      ...(made.replaced ? [`The name stood for ${when(made.replaced.at)}, and now stands for this moment.`] : []),
      `To come back here: unregret rewind --to ${quote(made.name)}`,
    ]);
  },
});
