import type { ServerRule } from '../rule.ts';

export const unregret: ServerRule = {
  product: 'unregret',
  names: /^unregret$/,
  // An undo backs up what it replaces, so the call needs no backup of its own.
  reads: ['list_changes', 'preview_undo', 'undo_changes', 'list_turns', 'preview_rewind', 'rewind'],
  writes: {},
};
