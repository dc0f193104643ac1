import { grouped } from '../../../shared/lists.ts';
import { type Aspect, eachChange } from './aspect.ts';
import type { Git } from './program.ts';

export interface ConfigMeta {
  values: string[];
}

/** Names and values, in order. `where` holds `git config`'s options for which files to read. */
export async function listConfig(git: Git, where: string[]): Promise<[name: string, value: string][]> {
  const records = (await git.text(['config', ...where, '-z', '--list'])).split('\0').filter(Boolean);
  return records.map((record) => {
    const end = record.indexOf('\n');
    return end < 0 ? [record, 'true'] : [record.slice(0, end), record.slice(end + 1)];
  });
}

export const config: Aspect<ConfigMeta> = {
  prefix: ({ commonDir }) => `${commonDir}/config/`,
  covers: (scope, name) => scope.config.some((section) => name.startsWith(`${section}.`)),
  describe: (name) => `setting ${name}`,
  objectsOf: () => [],

  async *read(git, scope) {
    if (scope.config.length === 0) return;
    const settings = (await listConfig(git, ['--local'])).filter(([name]) => config.covers(scope, name));
    for (const [key, all] of grouped(settings, ([name]) => name))
      yield { key, meta: { values: all.map(([, value]) => value) } };
  },

  write: (changes, { git }) =>
    eachChange(changes, async ({ key, from, to }) => {
      if (from) await git.text(['config', '--local', '--unset-all', '--', key]);
      for (const value of to?.meta.values ?? []) await git.text(['config', '--local', '--add', '--', key, value]);
      return undefined;
    }),
};
