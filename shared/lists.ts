export type Group<T> = [T, ...T[]];

/** `Map.groupBy`, which Node 20 lacks. */
export function grouped<T, Key>(all: Iterable<T>, keyOf: (member: T) => Key): Map<Key, Group<T>> {
  const groups = new Map<Key, Group<T>>();
  for (const member of all) {
    const key = keyOf(member);
    if (!groups.get(key)?.push(member)) groups.set(key, [member]);
  }
  return groups;
}

export function inBatches<T>(all: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(all.length / size) }, (_, at) => all.slice(at * size, (at + 1) * size));
}

/** `Array.fromAsync`, which Node 20 lacks. */
export async function collected<T>(source: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const member of source) all.push(member);
  return all;
}

const MOST_NAMED = 3;

/** The first few of some texts on one line, and how many more there are. */
export function firstFew(texts: readonly string[], separator: string): string {
  const more = texts.length - MOST_NAMED;
  return [...texts.slice(0, MOST_NAMED), ...(more > 0 ? [`and ${more} more`] : [])].join(separator);
}

const MOST_BULLETS = 5;

/** A message that lists the first few of `total` things. */
export function bulleted(intro: string, lines: readonly string[], total = lines.length): string {
  const shown = lines.slice(0, MOST_BULLETS);
  const more = total > shown.length ? [`and ${total - shown.length} more`] : [];
  return [intro, ...[...shown, ...more].map((line) => `- ${line}`)].join('\n');
}
