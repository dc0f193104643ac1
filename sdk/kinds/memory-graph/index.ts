import type { MemoryGraphTarget } from '../../../shared/kinds/memory-graph/target.ts';
import { collected } from '../../../shared/lists.ts';
import { readTool, withServer } from '../common/mcp/door.ts';
import type { Driver } from '../driver.ts';
import { applyChanges } from './apply.ts';
import { elementOf, itemsOf, type Meta, ownersOf } from './graph.ts';

/** The knowledge graph of the official memory server, read and written through that server's own tools. */
export const memoryGraph: Driver<MemoryGraphTarget, MemoryGraphTarget, Meta> = {
  kind: 'memory-graph',
  resolve: async ({ entities }) => ({ entities }),

  async *read({ entities }, door) {
    const named = new Set(entities);
    // In older versions `open_nodes` leaves out relations to other entities.
    for (const item of itemsOf(await readTool(door, 'read_graph'))) {
      if (ownersOf(item.key).some((name) => named.has(name))) yield item;
    }
  },

  // The server only appends, so an observation's place cannot be put back among others.
  same: (a, b) => a.meta.type === b.meta.type,
  covers: ({ entities }, key) => ownersOf(key).some((name) => entities.includes(name)),

  async *apply(changes, door) {
    const all = await collected(changes);
    yield* await withServer(door, (call) => applyChanges(all, call));
  },

  describe(key) {
    const element = elementOf(key);
    if (element[0] === 'relation') return `relation ${element[1]} -${element[3]}-> ${element[2]}`;
    return element[0] === 'entity' ? `entity ${element[1]}` : `observation of ${element[1]}: ${element[2]}`;
  },
};
