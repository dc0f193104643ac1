import * as z from 'zod';
import { readJson } from '../common/json.ts';
import type { Item } from '../driver.ts';

const Graph = z.object({
  entities: z.array(z.object({ name: z.string(), entityType: z.string(), observations: z.array(z.string()) })),
  relations: z.array(z.object({ from: z.string(), to: z.string(), relationType: z.string() })),
});

/** An item's key is one of these, as JSON. Each observation is an item, so that undo keeps those made later. */
export type Element =
  | [kind: 'entity', name: string]
  | [kind: 'observation', entity: string, text: string]
  | [kind: 'relation', from: string, to: string, type: string];

/** An entity has its type. An observation has its positions in the entity's list, where it may occur more than once. */
export type Meta = { type?: string; places?: number[] };

/** The items in the answer of `read_graph`. */
export function itemsOf(answer: string): Item<Meta>[] {
  const { entities, relations } = readJson(Graph, answer, "The server's graph");
  const items = new Map<string, Meta>();
  for (const { name, entityType, observations } of entities) {
    items.set(keyOf(['entity', name]), { type: entityType });
    for (const [place, text] of observations.entries()) {
      const key = keyOf(['observation', name, text]);
      items.set(key, { places: [...(items.get(key)?.places ?? []), place] });
    }
  }
  for (const { from, to, relationType } of relations) items.set(keyOf(['relation', from, to, relationType]), {});
  return Array.from(items, ([key, meta]) => ({ key, meta }));
}

export function keyOf(element: Element): string {
  return JSON.stringify(element);
}

export function elementOf(key: string): Element {
  return JSON.parse(key);
}

/** The entities whose deletion also deletes this item. */
export function ownersOf(key: string): string[] {
  const element = elementOf(key);
  return element[0] === 'relation' ? [element[1], element[2]] : [element[1]];
}
