import { placeOf } from '../../shared/kinds/sql/connections.ts';
import { readDotenv } from '../../shared/kinds/sql/dotenv.ts';
import { isOnThisMachine, isUsual, namedIn } from '../../shared/kinds/sql/project.ts';
import type { PlanRequest } from '../../shared/protocol/planning/plan.ts';
import type { ProjectDatabase } from '../../shared/protocol/servers/database.ts';

const MOST_DATABASES = 8;

/** Finds a project's databases in `variables`, for a client that cannot, and puts them into its facts. */
export function withDatabases(request: PlanRequest): PlanRequest {
  const { variables, facts = [] } = request;
  if (variables === undefined) return request;
  const found = new Map<string, ProjectDatabase>();
  const seen = new Set<string>();
  for (const { file, text } of variables) {
    for (const { name, variable, connection: whole } of namedIn(readDotenv(text))) {
      const { password, ...rest } = whole;
      const connection = { ...rest, ...(password && { login: { variable, file } }) };
      const usual = isUsual(name) && !seen.has(name);
      seen.add(name);
      if (found.get(placeOf(rest))?.usual) continue;
      found.set(placeOf(rest), { connection, variable: name, usual, standing: isOnThisMachine(rest) });
    }
  }
  const databases = [...found.values()].sort((a, b) => Number(b.usual) - Number(a.usual)).slice(0, MOST_DATABASES);
  return {
    ...request,
    facts: facts.map((fact) => {
      if (fact.kind === 'databases') return { ...fact, value: fact.value ?? databases };
      return fact.kind === 'workspace' && fact.value ? { ...fact, value: { databases, ...fact.value } } : fact;
    }),
  };
}
