import type { CallTool } from '../common/mcp/requests.ts';
import type { Change, Outcome } from '../driver.ts';
import { elementOf, itemsOf, keyOf, type Meta, ownersOf } from './graph.ts';

/** Writes changes with the server's own tools. Reads the graph first, because deleting an entity cascades. */
export async function applyChanges(changes: Change<Meta>[], call: CallTool): Promise<Outcome[]> {
  const going = new Set(changes.filter(({ to }) => !to).map(({ key }) => key));
  const staying = itemsOf(await call('read_graph', {})).flatMap(({ key }) => (going.has(key) ? [] : [key]));
  const inUse = new Set(staying.filter((key) => elementOf(key)[0] !== 'entity').flatMap(ownersOf));
  const present = new Set([...staying, ...changes.filter(({ to }) => to).map(({ key }) => key)]);

  const outcomes = changes.map(({ key, from, to }): Outcome => {
    const [kind, name] = elementOf(key);
    if (kind === 'entity' && from && to) {
      return { key, status: 'manual', detail: `the server cannot change its type back to ${to.meta.type}` };
    }
    if (kind === 'entity' && !to && inUse.has(name)) return { key, status: 'kept', detail: 'later work refers to it' };
    if (kind === 'observation' && to && !present.has(keyOf(['entity', name]))) {
      return { key, status: 'conflict', detail: 'its entity was removed after the call' };
    }
    return { key, status: 'applied' };
  });

  const wanted = changes.filter((_, at) => outcomes[at]?.status === 'applied');
  const [added, removed] = [sortOut(wanted.filter(({ to }) => to)), sortOut(wanted.filter(({ to }) => !to))];
  const calls: [tool: string, field: string, list: unknown[]][] = [
    ['create_entities', 'entities', added.entities],
    ['add_observations', 'observations', added.notes.map(({ entityName, text }) => ({ entityName, contents: text }))],
    ['create_relations', 'relations', added.relations],
    ['delete_relations', 'relations', removed.relations],
    [
      'delete_observations',
      'deletions',
      removed.notes.map(({ entityName, text }) => ({ entityName, observations: text })),
    ],
    ['delete_entities', 'entityNames', removed.entities.map(({ name }) => name)],
  ];
  for (const [tool, field, list] of calls) if (list.length > 0) await call(tool, { [field]: list });
  return outcomes;
}

interface Sorted {
  entities: { name: string; entityType?: string; observations: [] }[];
  /** Each entity's observations, in the order that they had. */
  notes: { entityName: string; text: string[] }[];
  relations: { from: string; to: string; relationType: string }[];
}

function sortOut(changes: Change<Meta>[]): Sorted {
  const sorted: Sorted = { entities: [], notes: [], relations: [] };
  const placed = new Map<string, string[]>();
  for (const { key, from, to } of changes) {
    const [element, { type, places = [] } = {}] = [elementOf(key), (to ?? from)?.meta];
    if (element[0] === 'entity') sorted.entities.push({ name: element[1], entityType: type, observations: [] });
    else if (element[0] === 'relation') {
      sorted.relations.push({ from: element[1], to: element[2], relationType: element[3] });
    } else {
      const texts = placed.get(element[1]) ?? [];
      for (const place of places) texts[place] = element[2];
      placed.set(element[1], texts);
    }
  }
  // `flat` closes the holes that untouched observations leave.
  for (const [entityName, texts] of placed) sorted.notes.push({ entityName, text: texts.flat() });
  return sorted;
}
