import { type ServerRule, type ToolRule, type ToolUse, withStrings } from '../rule.ts';

export const memory: ServerRule = {
  product: 'memory-server',
  names: /(?:^|[-_.])memory(?:$|[-_.])/i,
  reads: ['read_graph', 'search_nodes', 'open_nodes'],
  writes: {
    create_entities: entities('entities.name'),
    create_relations: entities('relations.from'),
    add_observations: entities('observations.entityName'),
    delete_entities: entities('entityNames', { destroys: true }),
    delete_observations: entities('deletions.entityName', { destroys: true }),
    delete_relations: entities('relations.from', { destroys: true }),
  },
  settings: ['MEMORY_FILE_PATH'],
};

function entities(selector: string, { destroys = false } = {}): ToolRule {
  return withStrings([selector], (use, names) => changesEntities(use, names, destroys));
}

function changesEntities({ server, tool, wrapped, findings }: ToolUse, names: string[], destroys: boolean): void {
  const reason = `${tool} changes the knowledge graph of ${server}`;
  if (wrapped) {
    const target = { entities: [...new Set(names)].sort() };
    findings.step({ kind: 'memory-graph', target, tier: 2, reason, door: [wrapped.hop] });
  } else {
    const message = `${reason}, which can be saved only if the server is started with \`unregret mcp wrap --name ${server}\``;
    findings.gap({ code: 'unreachable', message, blocking: destroys });
  }
}
