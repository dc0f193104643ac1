import type { TimelineEntry } from '../../../../shared/protocol/backups/timeline.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { viewer } from '../session/state.ts';

/** The options that the viewer's commands need to read this backup. */
export function readingFlags({ member, locked }: TimelineEntry): string {
  if (member === viewer().member) return '';
  return ` --member ${quote(member)}${locked === 'custody' ? ' --kit KIT_FILE' : ''}`;
}
