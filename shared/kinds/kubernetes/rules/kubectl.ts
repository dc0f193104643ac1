import { type Arg, isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import { understood } from '../../../shell/rules/arguments.ts';
import { isOn } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { Effect, Selection } from '../target.ts';
import { accessOf } from './access.ts';
import { saveManifests } from './manifests.ts';
import { type Given, isDryRun, kubectlOptions } from './options.ts';
import { type Aim, destroys, save, saveBlindly, whereOf, withNamesJoined } from './step.ts';

/** Gets the operands after the subcommand. */
type Verb = (aim: Aim, options: Given, operands: readonly Arg[]) => void;

const TYPE = /^[A-Za-z][\w.,-]*$/;

const afterSubcommand: Verb = (aim, options, operands) => saveNamed(aim, options, operands.slice(1));

const VERBS = new Map<string, Verb>(
  Object.entries({
    delete: saveNamed,
    replace: saveNamed,
    patch: saveNamed,
    edit: saveNamed,
    scale: saveNamed,
    label: saveNamed,
    annotate: saveNamed,
    taint: saveNamed,
    apply: (aim, options, operands) => operands[0] !== 'view-last-applied' && afterSubcommand(aim, options, operands),
    rollout: (aim, options, operands) =>
      !/^(status|history)$/.test(textOf(operands[0]) ?? '') && afterSubcommand(aim, options, operands),
    set: afterSubcommand,
    create,
    run: (aim, options, [name]) => saveCreated(aim, isOn(options, 'exposed') ? ['pods', 'services'] : ['pods'], name),
    expose: derivedFrom('services'),
    autoscale: derivedFrom('horizontalpodautoscalers'),
    cordon: nodes,
    uncordon: nodes,
    drain,
  } satisfies Record<string, Verb>),
);

export const kubectl: Rule = {
  programs: ['kubectl'],
  claims: (args) => VERBS.has(textOf(kubectlOptions(args).operands[0]) ?? ''),
  apply(run) {
    run.reachesOut();
    const options = kubectlOptions(run.args);
    const [verb, ...operands] = options.operands as [string, ...Arg[]];
    if (options.has('help') || (isOn(options, 'local') && options.values('local').every(isLiteral))) return;
    const aim = aimOf(run, verb, options);
    if (isDryRun(options)) {
      // The usual way to overwrite a ConfigMap or a Secret pipes this into `kubectl apply`.
      if (verb === 'create' && options.has('output') && operands.length > 1) create(aim, options, operands, true);
      return;
    }
    if (understood(run, options.unknown) && options.uncertain)
      run.opaque(`a word of ${aim.what} is known only when it runs, and may be an option`);
    if (options.has('raw')) run.gap('unresolved', `no rule knows what ${aim.what} --raw changes`, destroys(aim.effect));
    else VERBS.get(verb)?.(aim, options, operands);
  },
};

function aimOf(run: Invocation, verb: string, options: Given): Aim {
  // To some subcommands of `create` and `set`, `--user` is whom a role is for.
  const isSubject = (name: string): boolean => name === 'user' && (verb === 'create' || verb === 'set');
  const access = accessOf(
    run,
    options.given.filter(({ name }) => name !== 'namespace' && !isSubject(name)),
  );
  const where = whereOf(options.value('namespace'), isOn(options, 'allNamespaces'));
  return { run, what: `kubectl ${verb}`, effect: effectOf(verb, options), access, where };
}

function effectOf(verb: string, options: Given): Effect {
  const forced = isOn(options, 'force');
  if (verb === 'apply' && forced) return 'may-delete';
  if (verb !== 'delete' && !(verb === 'replace' && forced)) return 'change';
  return /^(orphan|false)$/.test(textOf(options.value('cascade')) ?? '') ? 'orphan' : 'delete';
}

/** `-f FILE`, `TYPE NAME…`, `TYPE/NAME…` or `TYPE -l SELECTOR`, followed by whatever the subcommand sets. */
function saveNamed(aim: Aim, options: Given, operands: readonly Arg[]): void {
  if (options.has('file') || options.has('kustomize')) {
    saveManifests(aim, options);
    return;
  }
  const words = operands.flatMap((word) => aim.run.expand(word) ?? [word]);
  const end = destroys(aim.effect) ? -1 : words.findIndex(isSetting);
  const [first, ...rest] = end < 0 ? words : words.slice(0, end);
  if (first === undefined) return;

  const isPair = (word: Arg): boolean => prefixOf(word).includes('/');
  if (!isPair(first) && isLiteral(first)) {
    saveTyped(aim, options, [[first, rest]]);
    return;
  }
  // After `deploy/web`, a plain word is a value, as for `set serviceaccount`.
  const pairs = [first, ...rest.filter((word) => isPair(word) || (!isLiteral(word) && destroys(aim.effect)))];
  if (!pairs.every(isPair)) {
    saveBlindly(aim, 'names objects that are known only when it runs');
    return;
  }
  const split = (pair: Arg): [string, Arg[]] => {
    const type = prefixOf(pair).split('/', 1)[0] ?? '';
    return [type, [isLiteral(pair) ? pair.slice(type.length + 1) : pair]];
  };
  saveTyped(aim, options, pairs.map(split));
}

/** `key=value`, or `key-` to remove one. */
function isSetting(word: Arg): boolean {
  return prefixOf(word).includes('=') || (isLiteral(word) && word.endsWith('-'));
}

/** A name or a selector that is not known is left out, which takes every object of the type. */
function saveTyped(aim: Aim, options: Given, named: [type: string, names: readonly Arg[]][]): void {
  const { effect, where } = aim;
  const selects = options.has('selector') || options.has('fieldSelector') || isOn(options, 'all');
  const count = textOf(options.value('replicas')) ?? '0';
  const replicas = aim.what === 'kubectl scale' && /^\d{1,9}$/.test(count) ? Number(count) : undefined;
  const selections = named.flatMap(([type, names]): Selection[] => {
    // kubectl rejects an invalid type, or one with neither a name nor a selector.
    if (!TYPE.test(type) || (names.length === 0 && !selects)) return [];
    const common = { by: 'type', type, effect, ...where, replicas } as const;
    if (names.length === 0)
      return [
        {
          ...common,
          selector: textOf(options.value('selector')),
          fieldSelector: textOf(options.value('fieldSelector')),
        },
      ];
    if (!names.every(isLiteral)) return [common];
    // A name cannot be asked for across namespaces, but a field can.
    if (where.allNamespaces) return names.map((name) => ({ ...common, fieldSelector: `metadata.name=${name}` }));
    return [{ ...common, names: [...names] }];
  });
  save(aim, withNamesJoined(selections));
}

function create(aim: Aim, options: Given, [type, ...rest]: readonly Arg[], precaution = false): void {
  if (type === undefined) {
    saveNamed(aim, options, []);
    return;
  }
  if (type === 'token') return;
  const name = /^(secret|service|svc)$/.test(textOf(type) ?? '') ? rest[1] : rest[0];
  saveCreated(aim, [textOf(type) ?? ''], isOn(options, 'hashed') ? undefined : name, precaution);
}

function saveCreated(aim: Aim, types: string[], name: Arg | undefined, precaution = false): void {
  const { run, what, where } = aim;
  if (isLiteral(name) && !where.allNamespaces && types.every((type) => TYPE.test(type))) {
    save(
      aim,
      types.map((type) => ({ by: 'type', type, names: [name], effect: 'change', ...where })),
      precaution,
    );
  } else if (!precaution)
    run.gap('unresolved', `undo leaves in place what ${what} makes, as its name is not known`, false);
}

/** For a subcommand that makes an object with the name of another. */
function derivedFrom(type: string): Verb {
  return (aim, options, operands) => {
    const [first, ...names] = operands;
    const sources = textOf(first)?.includes('/') ? operands.map((pair) => textOf(pair)?.split('/')[1]) : names;
    const wanted = options.has('name') || sources.length === 0 ? [options.value('name')] : sources;
    for (const name of wanted) saveCreated(aim, [type], name);
  };
}

function nodeNames(operands: readonly Arg[]): Arg[] {
  return operands.map((node) => (isLiteral(node) ? node.replace(/^.*\//, '') : node));
}

function nodes(aim: Aim, options: Given, operands: readonly Arg[]): void {
  saveTyped({ ...aim, where: {} }, options, [['nodes', nodeNames(operands)]]);
}

/** `kubectl drain` deletes a pod that no controller will replace only with `--force`. */
function drain(aim: Aim, options: Given, operands: readonly Arg[]): void {
  nodes(aim, options, operands);
  if (!isOn(options, 'force')) return;
  const pods = {
    by: 'type',
    type: 'pods',
    effect: 'delete',
    allNamespaces: true,
    selector: textOf(options.value('podSelector')),
  } as const;
  const names = nodeNames(operands);
  const known = names.length > 0 && names.every(isLiteral);
  save(
    { ...aim, effect: 'delete' },
    known ? names.map((name) => ({ ...pods, fieldSelector: `spec.nodeName=${name}` })) : [pods],
  );
}
