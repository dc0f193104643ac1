import { stripComments } from 'jsonc-parser';
import * as z from 'zod';
import { DEFAULT_POLICY, Policy, PolicyDocument } from '../../../shared/protocol/backups/policy.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { parseUserJson, spelledAs, valueFrom } from '../../system/settings/user-file.ts';

export interface Change {
  name: string;
  from?: unknown;
  to?: unknown;
}

type Tree = Record<string, unknown>;

/** A whole policy as a person saved it. Blank text is refused, since it would put every setting back to its default. */
export function readPolicyText(text: string, what: string): Policy {
  if (!stripComments(text).includes('{'))
    throw new InvalidInput(`${what} holds no policy. \`unregret policy get\` prints one to edit.`);
  const { pending: _, ...policy } = parseUserJson(PolicyDocument, text, what);
  return policy;
}

/** The policy with some dotted names set. The value `default` takes a setting, or an override, away. */
export function editPolicy(policy: Policy, settings: [name: string, value: string][]): Policy {
  const edited: Tree = structuredClone(policy);
  for (const [name, text] of settings) {
    const keys = keysOf(name);
    const last = keys.pop() as string;
    let holder = edited;
    for (const key of keys) {
      if (!isTree(holder[key])) holder[key] = {};
      holder = holder[key] as Tree;
    }
    if (text.toLowerCase() === 'default') delete holder[last];
    else holder[last] = valueFrom(text);
  }
  return parseUserJson(Policy, JSON.stringify(edited), 'The new policy');
}

/** The keys that a dotted name stands for. A project's name, which comes last, may have dots of its own. */
export function keysOf(name: string): string[] {
  const words = name.split('.');
  const keys: string[] = [];
  let schema: z.core.$ZodType = Policy;
  for (const [at, word] of words.entries()) {
    while ('innerType' in schema._zod.def) schema = schema._zod.def.innerType as z.core.$ZodType;
    if (schema instanceof z.ZodRecord) return [...keys, words.slice(at).join('.')];
    const shape: z.core.$ZodShape = schema instanceof z.ZodObject ? schema.shape : {};
    const key = spelledAs(word, Object.keys(shape));
    if (!Object.hasOwn(shape, key)) {
      throw new InvalidInput(
        `The policy has no setting ${name}. These exist: ${[...flatten(DEFAULT_POLICY).keys()].join(', ')}.`,
      );
    }
    keys.push(key);
    schema = shape[key] as z.core.$ZodType;
  }
  return keys;
}

export function changesBetween(before: Policy, after: Policy): Change[] {
  const [was, is] = [flatten(before), flatten(after)];
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((name) => ({ name, from: was.get(name), to: is.get(name) }))
    .filter(({ from, to }) => JSON.stringify(from) !== JSON.stringify(to) && !isTree(from ?? to));
}

/** Each setting by its dotted name. A group with nothing in it counts as one setting. */
function flatten(tree: object, prefix = ''): Map<string, unknown> {
  const settings = Object.entries(tree).flatMap(([name, value]): [string, unknown][] =>
    isTree(value) && Object.keys(value).length > 0
      ? [...flatten(value, `${prefix}${name}.`)]
      : [[prefix + name, value]],
  );
  return new Map(settings);
}

function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
