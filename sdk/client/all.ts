/** Every item of a list that comes in pages. Node 20 has no `Array.fromAsync`. */
export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found: Item[] = [];
  for await (const item of items) found.push(item);
  return found;
}
