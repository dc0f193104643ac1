import * as z from 'zod';

export const Attributes = z.record(z.string(), z.unknown());
export type Attributes = z.infer<typeof Attributes>;

const Instance = z.object({
  index_key: z.union([z.string(), z.number()]).optional(),
  deposed: z.string().optional(),
  attributes: Attributes.optional(),
});
type Instance = z.infer<typeof Instance>;

const Resource = z.object({
  module: z.string().optional(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
  instances: z.array(Instance),
});
type Resource = z.infer<typeof Resource>;

/** Version 4 of the state file, as far as it is looked into. */
export const State = z.object({
  version: z.number(),
  terraform_version: z.string().optional(),
  serial: z.number(),
  lineage: z.string(),
  outputs: Attributes,
  resources: z.array(Resource),
});
export type State = z.infer<typeof State>;

/** One instance with what its resource says of it, or one output. */
export type Entry = { resource: Omit<Resource, 'instances'>; instance: Instance } | { output: unknown };

const OUTPUT = 'output.';

/** Entries by address. Data sources are skipped, since every run reads them again. */
export function entriesOf({ version, outputs = {}, resources = [] }: Partial<State>): Map<string, Entry> {
  if (version !== undefined && version !== 4) throw new Error(`a state of version ${version} cannot be read`);
  const entries = new Map<string, Entry>(Object.entries(outputs).map(([name, output]) => [OUTPUT + name, { output }]));
  for (const { instances, ...resource } of resources.filter(({ mode }) => mode === 'managed')) {
    for (const instance of instances) {
      const index = instance.index_key === undefined ? '' : `[${JSON.stringify(instance.index_key)}]`;
      const deposed = instance.deposed ? ` ${instance.deposed}` : '';
      entries.set(addressOf(resource) + index + deposed, { resource, instance });
    }
  }
  return entries;
}

/** `state` with these entries in place of its own, as its next version. */
export function withEntries(state: State, entries: ReadonlyMap<string, Entry>): State {
  const outputs: State['outputs'] = {};
  const resources = new Map<string, Resource>();
  for (const [address, entry] of entries) {
    if ('output' in entry) {
      outputs[address.slice(OUTPUT.length)] = entry.output;
      continue;
    }
    const resource = resources.get(addressOf(entry.resource)) ?? { ...entry.resource, instances: [] };
    resource.instances.push(entry.instance);
    resources.set(addressOf(resource), resource);
  }
  const sources = state.resources.filter(({ mode }) => mode !== 'managed');
  return { ...state, serial: state.serial + 1, outputs, resources: [...sources, ...resources.values()] };
}

function addressOf({ module, type, name }: Omit<Resource, 'instances'>): string {
  return `${module ? `${module}.` : ''}${type}.${name}`;
}
