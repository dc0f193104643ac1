import { ask } from '../../../resident/connect.ts';
import { command } from '../../command.ts';

export default command({
  usage: `flush
    Waits until every backup is on the service. After that, spool/ and cache/ can be deleted with nothing lost.`,
  async run({ env, cwd, output, context }) {
    // Prefer the resident process, which is loaded and has usually begun. But only this process can show progress or an
    // error.
    const reply = output.interactive ? undefined : await ask(env, { type: 'flush', env, cwd }).catch(() => undefined);
    if (!reply?.flushed) await (await import('../../../core/upkeep/catch-up.ts')).catchUp((await context()).account);
    output.result({ pending: 0 }, 'Everything is uploaded.');
  },
});
