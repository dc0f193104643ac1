import { ask } from '../../../resident/connect.ts';
import { command } from '../../command.ts';

export default command({
  usage: `stop
    Ends the background process. The next hook starts it again, and its uploads go on.`,
  async run({ env, output }) {
    const stopped = (await ask(env, { type: 'stop' })) !== undefined;
    output.result(
      { stopped },
      stopped ? 'The background process has ended.' : 'The background process was not running.',
    );
  },
});
