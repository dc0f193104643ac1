import { type Footprint, given } from '../footprint.ts';
import { KubernetesTarget, type Selection } from './target.ts';

export function footprint(target: unknown): Footprint | string {
  const { access, selections } = KubernetesTarget.parse(target);
  if (selections.some(({ by }) => by === 'manifest')) return 'it reads manifests';
  const [option, context, ...others] = access.options;
  const names = selections.map(namesOf);
  if (names.flat().some((name) => name.startsWith('-'))) return 'a name in it is an option';
  return {
    way: access,
    variables: access.env,
    intricate: (option ?? '--context') !== '--context' || others.length > 0 || names.some((some) => some.length === 0),
    names: [...given(context), ...names.flat()],
  };
}

function namesOf(selection: Selection): string[] {
  if (selection.by === 'release') return [selection.name];
  return (
    (selection.by === 'type' && selection.names) || given(selection.allNamespaces ? undefined : selection.namespace)
  );
}
