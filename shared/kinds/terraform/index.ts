import { always, each, subcommands } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { terraform as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { terraform as rule } from './rules/index.ts';

const reports = subcommands({
  ...each('version show output', always),
  ...each('state workspace', subcommands(each('list show', always))),
});

export const terraform: Kind = {
  rules: [rule],
  footprints: { terraform: footprint },
  commands: [commands],
  readers: { other: each('terraform tofu', reports) },
};
