import { quote } from '../../shell/quote.ts';
import { settingUp } from '../common/client-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { TerraformTarget } from './target.ts';

/** What the plain commands leave unsaved. The driver looks at each resource, and its findings take this gap's place. */
export function stateAlone({ program, folder }: Pick<TerraformTarget, 'program' | 'folder'>): string {
  return `the state of ${program} in ${folder} is no copy of the data in its resources, which only unregret's own capture looks for`;
}

function start({ program, folder, workspace, variables }: TerraformTarget): string {
  const all: TerraformTarget['variables'] = workspace ? { ...variables, TF_WORKSPACE: workspace } : variables;
  return [`cd -- ${quote(folder)}`, ...settingUp({ variables: all }), `CHECKPOINT_DISABLE=1 ${program}`].join(' && ');
}

export const terraform: KindCommands<TerraformTarget> = {
  kind: 'terraform',
  shortfall: stateAlone,
  command: (target) => `${start(target)} state pull`,
  restore: (target) => `${start(target)} state push -force -`,
};
