import * as z from 'zod';
import { parse } from '../../../shared/protocol/parse.ts';
import { isObject } from '../common/json.ts';
import { addsExpiry, lostAttributes } from './losses.ts';
import { Attributes, type Entry } from './state.ts';
import type { Survey } from './survey.ts';

const Module = z.object({
  resources: z.array(z.object({ address: z.string(), provider_config_key: z.string() })).optional(),
  module_calls: Attributes.optional(),
});

/** What `show -json` prints of a plan, as far as it is looked into. */
export const Plan = z.object({
  variables: z.record(z.string(), z.object({ value: z.unknown().optional() })).optional(),
  resource_changes: z
    .array(
      z.object({
        address: z.string(),
        module_address: z.string().optional(),
        mode: z.string(),
        type: z.string(),
        name: z.string(),
        change: z.object({
          actions: z.array(z.string()),
          before: Attributes.nullish(),
          after: Attributes.nullish(),
          after_unknown: z.unknown().optional(),
        }),
      }),
    )
    .optional(),
  configuration: z
    .object({
      provider_config: z
        .record(z.string(), z.object({ module_address: z.string().optional(), expressions: Attributes.optional() }))
        .optional(),
      root_module: z.unknown().optional(),
    })
    .optional(),
});
export type Plan = z.infer<typeof Plan>;

/** Stands for a provider's argument that an expression computes. */
export const COMPUTED = Symbol('computed');

/** One resource that a run changes. A replacement is a deletion and a creation. */
export interface Stake {
  address: string;
  type: string;
  action: 'create' | 'update' | 'delete';
  attributes: Attributes;
  /** The attributes of which an update destroys something. */
  lost: string[];
  /** The resource gets a new expiry rule, by which its server deletes data later. */
  expires?: boolean;
  /** The provider's arguments, nested ones as `block.argument`. `undefined` if they are not known. */
  provider?: Attributes;
}

export function stakesIn(plan: Plan, survey: Survey, entries: ReadonlyMap<string, Entry>): Stake[] {
  const keys = new Map(providerKeys(plan.configuration?.root_module, ''));
  const configs = plan.configuration?.provider_config ?? {};
  return (plan.resource_changes ?? []).flatMap(({ address, module_address, mode, type, name, change }) => {
    const module = module_address ? `${module_address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '')}.` : '';
    const key = keys.get(`${module}${type}.${name}`) ?? soleKey(Object.keys(configs), type);
    const config = key === undefined ? undefined : configs[key];
    const values = config?.module_address ? {} : (plan.variables ?? {});
    const provider = config && Object.fromEntries(argumentsOf(config.expressions ?? {}, values, survey));
    return (['create', 'update', 'delete'] as const)
      .filter((action) => mode === 'managed' && change.actions.includes(action))
      .map((action) => {
        const attributes = (action === 'create' ? change.after : change.before) ?? {};
        const entry = entries.get(address);
        const recorded = (entry && 'instance' in entry && entry.instance.attributes) || {};
        const lost =
          action === 'update' ? lostAttributes(attributes, change.after ?? {}, change.after_unknown, recorded) : [];
        const expires = action !== 'delete' && addsExpiry(type, change);
        return { address, type, action, attributes, lost, expires, provider };
      });
  });
}

/** With no plan, any resource may be destroyed. */
export function everyStake(entries: ReadonlyMap<string, Entry>): Stake[] {
  return [...entries].flatMap(([address, entry]): Stake[] => {
    if ('output' in entry) return [];
    const { attributes } = entry.instance;
    return [{ address, type: entry.resource.type, action: 'delete', attributes: attributes ?? {}, lost: [] }];
  });
}

function providerKeys(module: unknown, prefix: string): [string, string][] {
  const { resources = [], module_calls = {} } = parse(Module, module ?? {}, 'A module of the plan');
  return [
    ...resources.map(({ address, provider_config_key }): [string, string] => [prefix + address, provider_config_key]),
    ...Object.entries(module_calls).flatMap(([name, call]) =>
      providerKeys(Object(call).module, `${prefix}module.${name}.`),
    ),
  ];
}

/** The plan names no provider for a resource removed from the configuration, so accept only an unambiguous match. */
function soleKey(keys: readonly string[], type: string): string | undefined {
  const fitting = keys.filter((key) => key.replace(/^.*:/, '').split('.')[0] === type.split('_')[0]);
  return fitting.length === 1 ? fitting[0] : undefined;
}

function argumentsOf(
  expressions: Attributes,
  values: NonNullable<Plan['variables']>,
  survey: Survey,
): [string, unknown][] {
  return Object.entries(expressions).flatMap(([name, expression]): [string, unknown][] => {
    const one: unknown = Array.isArray(expression) ? expression[0] : expression;
    if (!isObject(one)) return [];
    if ('constant_value' in one) return [[name, one.constant_value]];
    const [reference, ...others] = Array.isArray(one.references) ? one.references.map(String) : [];
    if (reference !== undefined) {
      const variable =
        others.length === 0 && survey.passes(name, reference) ? values[reference.slice('var.'.length)] : undefined;
      return [[name, variable ? variable.value : COMPUTED]];
    }
    const inner = argumentsOf(one, values, survey).map(([key, value]): [string, unknown] => [`${name}.${key}`, value]);
    return inner.length > 0 || Array.isArray(expression) ? inner : [[name, COMPUTED]];
  });
}
