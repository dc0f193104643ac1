import { reside } from '../../../resident/server.ts';
import { command } from '../../command.ts';

export default command({
  usage: `resident
    Answers hooks and uploads backups until it is idle. The first hook starts it; nobody needs to.`,
  run: ({ env, self }) => reside(env, self),
});
