import type * as z from 'zod';

/** Input from outside that does not have the shape it should. The message names each field at fault. */
export class InvalidInput extends Error {
  override readonly name = 'InvalidInput';
}

const MOST_ISSUES = 5;

export function describeIssues(error: z.ZodError): string {
  const issues = error.issues.flatMap(particular);
  const shown = issues
    .slice(0, MOST_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message));
  const more = issues.length - shown.length;
  return shown.join('; ') + (more > 0 ? `; and ${more} more` : '');
}

/** Replaces a union's bare "Invalid input" with the issues of its closest alternative, if one had the right type. */
function particular(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union' || issue.message !== 'Invalid input') return [issue];
  const near = issue.errors.filter((issues) => issues.some(({ path }) => path.length > 0));
  const [closest] = near.sort((one, other) => one.length - other.length);
  return closest?.flatMap((inner) => particular({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

/** Parses at the edge. `what` names the input in the error: a file's path, or "the hook's event". */
export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InvalidInput(`${what} is not valid: ${describeIssues(result.error)}`);
}
