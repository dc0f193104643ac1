import type { Definition } from './dialect.ts';
import { parseKey, pathOf, type SqlMeta } from './items.ts';
import type { SqlScope } from './scope.ts';

/**
 * The keys of a table's rows, definitions and sequences among these items. `orders`, `public.orders` and `shop/orders`
 * all name it, in any letter case.
 */
export function keysOfTable(name: string, items: { key: string; meta?: SqlMeta }[], scope: SqlScope): string[] {
  const [wanted, database] = [name.toLowerCase(), scope.connection.database?.split('/').at(-1)?.toLowerCase()];
  const isNamed = (id: string): boolean => {
    const parts = pathOf(id.toLowerCase());
    return [parts.at(-1), parts.join('.')].some((own) =>
      [own, `${database}/${own}`, `${database}.${own}`].includes(wanted),
    );
  };
  const parsed = items.map(({ key, meta }) => ({ key, meta, ...parseKey(key) }));
  const tables = new Set([...new Set(parsed.map(tableOf))].filter(isNamed));
  const own = parsed.filter((item) => tables.has(tableOf(item)));
  const sequences = new Set(own.flatMap(({ name, rest }) => (name === 'ownership' ? rest : [])));
  // PostgreSQL names the sequence of an identity column after that column.
  for (const { name, rest } of own) if (name === 'identity') sequences.add(`${rest.replace(/\.(?=[^.]*$)/, '_')}_seq`);
  const feeding = parsed.filter(({ section, name, rest }) =>
    section === 'counter' ? sequences.has(name) : section === 'schema' && name === 'sequence' && sequences.has(rest),
  );
  return [...own, ...feeding].map(({ key }) => key);
}

/** In SQLite and MySQL, a counter has the name of its table. */
function tableOf({ section, name, meta }: ReturnType<typeof parseKey> & { meta?: SqlMeta }): string {
  return section === 'schema' ? ((meta as Definition | undefined)?.relation ?? '') : name;
}
