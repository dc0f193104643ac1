import { type History, isOutage, NotFound } from '../undo/history.ts';
import { first } from '../undo/versions.ts';

const MOST_NAMED = 5;
const SHORT_CHARACTERS = 8;

/** The whole id of the one session whose id starts like this. An unknown one is returned as it is. */
export async function findSession(history: History, given: string): Promise<string> {
  const matches = new Set<string>();
  const start = given.trim().toLowerCase();
  try {
    if (!start || (await first(history.records({ session: given })))) return given;
    for await (const { session } of history.records()) {
      if (session?.toLowerCase().startsWith(start)) matches.add(session);
    }
  } catch (error) {
    if (!isOutage(error)) throw error;
  }
  if (matches.size <= 1) return [...matches][0] ?? given;
  const some = [...matches].slice(0, MOST_NAMED).join(' or ');
  throw new NotFound(`The session ${given} could be ${some}. Give more of its id.`);
}

/** For each id, a start that tells it from the others. Short ids stay whole. */
export function shortSessions(ids: string[]): Map<string, string> {
  const sorted = [...new Set(ids)].sort();
  const shortened = (id: string, at: number): string => {
    const neighbours = [sorted[at - 1], sorted[at + 1]];
    let length = id.length <= 2 * SHORT_CHARACTERS ? id.length : SHORT_CHARACTERS;
    while (length < id.length && neighbours.some((other) => other?.startsWith(id.slice(0, length)))) length++;
    return id.slice(0, length);
  };
  return new Map(sorted.map((id, at) => [id, shortened(id, at)]));
}
