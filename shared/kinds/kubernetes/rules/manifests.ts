import { type Arg, isLiteral, show, textOf } from '../../../shell/arg.ts';
import { isOn } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { Selection, SelectionBy } from '../target.ts';
import type { Given } from './options.ts';
import { type Aim, save, saveBlindly } from './step.ts';

type Source = Pick<SelectionBy<'manifest'>, 'paths' | 'kustomization' | 'text' | 'recursive'>;

/** What `apply --prune` looks at unless it is given a list. */
const PRUNED = `configmaps endpoints namespaces persistentvolumeclaims persistentvolumes pods replicationcontrollers secrets
  services jobs.batch cronjobs.batch ingresses.networking.k8s.io daemonsets.apps deployments.apps replicasets.apps
  statefulsets.apps`;
/** The values of a Secret or ConfigMap, which say nothing about which object it is. */
const VALUES = /^(?:data|stringData|binaryData):[ \t]*\r?\n(?:[ \t#].*|\r?\n)*/gm;

/** Files stay paths, so that their content never reaches the planner. The driver has kubectl read them. */
export function saveManifests(aim: Aim, options: Given): void {
  const { effect, where } = aim;
  if (where.allNamespaces && !isOn(options, 'allNamespaces')) {
    saveBlindly(aim, 'has a namespace that is known only when it runs');
    return;
  }
  const files = options
    .values('file')
    .flatMap((value) => aim.run.expand(value)?.flatMap((list) => list.split(',')) ?? [value]);
  const sources = [
    ...files.flatMap((file) => sourcesOf(aim, file, 'file')),
    ...options.values('kustomize').flatMap((folder) => sourcesOf(aim, folder, 'kustomization')),
  ];
  const paths = sources.flatMap((source) => source.paths ?? []);
  const together: Source[] = [
    ...(paths.length > 0 ? [{ paths, ...(isOn(options, 'recursive') && { recursive: true }) }] : []),
    ...sources.filter((source) => !source.paths),
  ];
  const prune = pruneOf(aim, options);
  const { namespace } = where;
  save(
    aim,
    together.map((source): Selection => ({ by: 'manifest', effect, namespace, ...source, prune })),
  );
}

function sourcesOf(aim: Aim, given: Arg, as: 'file' | 'kustomization'): Source[] {
  const { run } = aim;
  const named = (path: string): Source => (as === 'file' ? { paths: [path] } : { kustomization: path });
  const written = (text: string): Source[] => (text.trim() ? [{ text: text.replace(VALUES, '') }] : []);
  if (isLiteral(given) && /^(\w+:\/\/|git@|github\.com\/)/.test(given)) return [named(given)];

  const isInput = given === '-' || given === '/dev/stdin';
  const built = isInput ? builtFolder(run) : undefined;
  if (built !== undefined) return sourcesOf(aim, built, 'kustomization');
  const file = isInput ? run.stdinFile : given;
  const path = file === undefined ? undefined : run.resolve(file);
  // A pipe that the shell opens for the call does not exist before it.
  const lasting = path !== undefined && !path.startsWith('/dev/') ? path : undefined;
  if (lasting && !run.changed(lasting)) return [named(lasting)];
  const text = isInput ? run.stdin() : as === 'file' ? run.read(given) : undefined;
  if (typeof text === 'string') return written(text);
  saveBlindly(aim, `reads ${isInput ? 'its input' : show(given)}, whose text is known only when it runs`);
  return lasting && run.kindOf(lasting) !== null ? [named(lasting)] : [];
}

/** `kustomize build FOLDER |` gives the objects that `-k FOLDER` would. */
function builtFolder({ stdinCommand, door }: Invocation): string | undefined {
  const { argv: [program, verb, folder = '.', ...rest] = [], cwd } = stdinCommand ?? {};
  const builds = /^(?:kubectl kustomize|kustomize build)$/.test(`${program} ${verb}`);
  if (!builds || door.length > 0 || rest.length > 0 || /^-|:|^github\.com\//.test(folder)) return undefined;
  return folder.startsWith('/') ? folder : `${cwd}/${folder}`;
}

function pruneOf(aim: Aim, options: Given): SelectionBy<'manifest'>['prune'] {
  if (!isOn(options, 'prune')) return undefined;
  const listed = options.values('prunable').map((entry) => /^([\w.-]+)\/(\w+)\/(\w+)$/.exec(textOf(entry) ?? ''));
  if (options.has('applySet') || listed.includes(null)) {
    saveBlindly({ ...aim, effect: 'delete' }, 'prunes objects that no rule can name');
    return undefined;
  }
  const types = listed.map((entry) => (entry?.[1] === 'core' ? entry[3] : `${entry?.[3]}.${entry?.[2]}.${entry?.[1]}`));
  return {
    type: (types.length > 0 ? types : PRUNED.split(/\s+/)).join(','),
    selector: textOf(options.value('selector')),
  };
}
