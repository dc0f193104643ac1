import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import { isOn, type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { Removal } from '../target.ts';
import { CLIENTS, type ClientCall, configFile, engineOf, projectOf, splitClient } from './client.ts';

const OPTIONS = {
  all: '-a --all[=]',
  force: '-f --force[=]',
  volumes: '-v --volumes[=] --volume',
  filter: '--filter=',
  /** Options that select containers which the call does not name. */
  others: '-l --latest --cidfile= --depend',
  link: '--link',
  images: '--rmi=',
  nothing: '--dry-run -h --help',
  other: '-i --ignore -s --stop -t= --time= --timeout= --remove-orphans --build --external',
};
type Given = Options<keyof typeof OPTIONS>;
type Verb = (run: Invocation, options: Given, call: ClientCall) => Removal | undefined;

const removeContainers: Verb = (_, options) =>
  options.has('link') ? undefined : { containers: chosen(options), anonymous: isOn(options, 'volumes') };

const removeVolumes: Verb = (run, options) => ({
  volumes: chosen(options),
  users: run.program === 'podman' && isOn(options, 'force'),
});

const removeImages: Verb = (run) => {
  noteImages(run);
  return undefined;
};

// What a prune takes depends on what is in use, which earlier commands of the call may have changed.
const VERBS: Readonly<Record<string, Verb>> = {
  rm: removeContainers,
  'container rm': removeContainers,
  'container remove': removeContainers,
  'container prune': (run, options) => ({
    containers: run.afterChanges ? 'all' : 'stopped',
    labels: labelsOf(options),
  }),
  'volume rm': removeVolumes,
  'volume remove': removeVolumes,
  'volume prune': (run, options) => ({ volumes: run.afterChanges ? 'all' : 'unused', labels: labelsOf(options) }),
  'system prune'(run, options) {
    noteImages(run);
    const volumes = isOn(options, 'volumes') ? (run.afterChanges ? 'all' : 'idle') : undefined;
    // Podman's prunes each pass a filter on in their own way.
    const labels = run.program === 'docker' ? labelsOf(options) : undefined;
    return { containers: run.afterChanges ? 'all' : 'stopped', volumes, labels };
  },
  'system reset'(run) {
    noteImages(run);
    return { containers: 'all', volumes: 'all' };
  },
  'image prune': removeImages,
  'builder prune': removeImages,
  'compose down': (run, options, call) => leaveProject(run, options, call, true),
  'compose rm': (run, options, call) => leaveProject(run, options, call, false),
};

/** Commands that remove volumes and containers. */
export const containerRules: Rule[] = [
  ...CLIENTS.flatMap(rulesFor),
  {
    programs: ['docker'],
    claims: (args) => splitClient('docker', args).words.slice(0, 2).join(' ') === 'context use',
    apply(run) {
      const file = configFile(run, splitClient(run.program, run.args).global);
      if (file === undefined) run.opaque('docker changes a configuration whose place is not known');
      else run.change(file, { follow: true });
    },
  },
];

function rulesFor(program: string): Rule[] {
  const removes = (args: readonly Arg[]): boolean => verbOf(splitClient(program, args)) !== undefined;
  const renews = (args: readonly Arg[]): boolean => {
    const { compose, words } = splitClient(program, args);
    return Boolean(compose) && words[0] === 'up' && !words.includes('--no-recreate');
  };
  return [
    { programs: [program], claims: removes, apply: remove },
    { programs: [program], claims: renews, apply: renew },
  ];
}

function verbOf({ compose, words }: ClientCall): { name: string; args: readonly Arg[] } | undefined {
  const all = compose ? ['compose', ...words] : words;
  const length = all[0] === 'rm' ? 1 : 2;
  const name = all.slice(0, length).map(textOf).join(' ');
  return Object.hasOwn(VERBS, name) ? { name, args: all.slice(length) } : undefined;
}

function remove(run: Invocation): void {
  const call = splitClient(run.program, run.args);
  const { name, args } = verbOf(call) as NonNullable<ReturnType<typeof verbOf>>;
  const options = parseOptions(args, OPTIONS, { exact: true });
  if (options.has('nothing') || call.global.some((option) => option.name === 'dryRun')) return;
  understood(run, [...call.unknown, ...options.unknown]);

  const removal = VERBS[name]?.(run, options, call);
  if (!removal) return;
  const [boxes, stores] = [removal.containers ?? removal.dismantles, removal.volumes ?? removal.compose];
  const what = boxes ? (stores ? 'containers and volumes' : 'containers') : 'volumes';
  // A Compose project's containers are disposable, so failing to save only them never blocks the call.
  const precaution = removal.dismantles !== undefined && !stores;
  const reason = `${run.program.replace('-compose', '')} ${name} removes ${what}`;
  const engine = call.unknown.length === 0 ? engineOf(run, call) : undefined;
  const unreached = `${reason} of an engine that a capture cannot reach: the way there is known only when the call runs, or may run a program that the call chose`;
  if (!engine) run.gap('unresolved', unreached, !precaution);
  else
    run.step({
      kind: 'containers',
      target: { engine, removals: [removal] },
      reason,
      ...(precaution && { precaution }),
    });
}

/** Compose replaces each container whose settings or image have changed. */
function renew(run: Invocation): void {
  run.opaque(`${run.program} starts the programs of a Compose project`);
  const call = splitClient(run.program, run.args);
  const [engine, renews] = call.unknown.length === 0 ? [engineOf(run, call), projectOf(run, call)] : [];
  if (!engine || !renews) return;
  const reason = 'compose up may replace containers, with the files that are in no volume';
  run.step({ kind: 'containers', target: { engine, removals: [{ renews }] }, reason, precaution: true });
}

function leaveProject(run: Invocation, options: Given, call: ClientCall, named: boolean): Removal | undefined {
  if (options.has('images')) noteImages(run);
  const project = projectOf(run, call);
  if (project) return { dismantles: project, ...(isOn(options, 'volumes') && { compose: { project, named } }) };
  run.gap('unresolved', 'which Compose project loses its containers is known only when the call runs', false);
  return isOn(options, 'volumes') ? { volumes: 'all' } : undefined;
}

function noteImages(run: Invocation): void {
  run.gap('rebuildable', 'images, networks and the build cache are left out: pull or build them again', false);
}

/** The names that the command selects, or `all` if any is known only at run time. */
function chosen(options: Given): string[] | 'all' {
  const { operands } = options;
  const unnamed = isOn(options, 'all') || options.has('others') || options.has('filter');
  return !unnamed && operands.every(isLiteral) ? [...operands] : 'all';
}

/** The `label=` filters. Other filters only narrow the selection, so ignoring them saves more, never less. */
function labelsOf(options: Given): string[] {
  return options.values('filter').flatMap((filter) => /^label=(.+)/s.exec(textOf(filter) ?? '')?.[1] ?? []);
}
