import fs from 'node:fs';
import path from 'node:path';
import { expandHome } from '../../../system/home.ts';
import { changeSettings, readSettings } from '../../../system/settings/settings.ts';
import { command } from '../../command.ts';

export default command({
  usage: `protect [--remove] [PATH…]
    Adds paths to be saved, with the workspace, before every call that the rules do not fully understand.
    Without a path, lists those that were added.
    --remove  take them out again`,
  options: { remove: { type: 'boolean' } },
  args: [0, Number.POSITIVE_INFINITY],
  async run({ args, flags, env, cwd, output }) {
    const full = (entry: string): string => path.resolve(cwd, expandHome(entry, env));
    const paths = [...new Set(args.map(full))];
    const current = readSettings(env).protect;
    const absent = paths.find((one) => (flags.remove ? !current.map(full).includes(one) : !fs.existsSync(one)));
    if (absent)
      throw new Error(`${absent} ${flags.remove ? 'is not in the list' : 'does not exist'}. Nothing was changed.`);

    const protect = [...current.filter((entry) => !paths.includes(full(entry))), ...(flags.remove ? [] : paths)];
    if (paths.length > 0) changeSettings(env, { protect });
    output.result({ protect }, [
      `Saved before any call that is not fully understood: the workspace${protect.length > 0 ? ', and' : ' alone.'}`,
      ...protect.map((entry) => `  ${entry}`),
    ]);
  },
});
