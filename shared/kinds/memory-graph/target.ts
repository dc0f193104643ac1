/** Entities of the official memory server's graph, with their observations and the relations that touch them. */
export interface MemoryGraphTarget {
  entities: string[];
}
