export type Role = 'read' | 'update' | 'replace' | 'create' | 'remove';

const VERBS: readonly [Role, RegExp][] = [
  ['read', /^(?:get|read|show|describe|retrieve)$/],
  ['update', /^(?:update|edit|patch|modify|rename)$/],
  ['replace', /^(?:set|put|write|save|replace|upsert)$/],
  ['create', /^(?:create|add|insert)$/],
  ['remove', /^(?:delete|remove|destroy)$/],
];
/** `get_and_clear_queue` does two things, and `get_next_job` takes the job. */
const NOT_ONE_THING = /^(?:and|or|then|next)$/;

/** `updateNote`, `note-update` and `update_note_by_id` all update a `note`. `undefined` unless there is just one verb. */
export function readName(tool: string): { role: Role; thing: string } | undefined {
  const words = wordsOf(tool);
  const verbs = words.flatMap((word) => VERBS.filter(([, verb]) => verb.test(word)).map(([role]) => ({ word, role })));
  const [verb] = verbs;
  if (!verb || verbs.length > 1 || words.some((word) => NOT_ONE_THING.test(word))) return undefined;
  const thing = words.filter((word) => word !== verb.word).join(' ');
  return { role: verb.role, thing: thing.replace(/ by \w+$/, '') };
}

/** Normalises an argument's name, so that `noteId`, `note_id` and, where the thing is a note, `id` are equal. */
export function plainName(name: string, thing: string): string {
  const words = wordsOf(name);
  return (words.length > 1 && words[0] === thing.split(' ').at(-1) ? words.slice(1) : words).join('') || name;
}

function wordsOf(name: string): string[] {
  return Array.from(name.matchAll(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\d]+/gu), ([word]) => word.toLowerCase());
}
