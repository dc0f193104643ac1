import * as z from 'zod';

// Before any schema is made: zod would otherwise try `new Function`, which the content security policy forbids.
z.config({ jitless: true, customError: (issue) => plainly(issue) });

function plainly(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return issue.expected === 'int' ? 'must be a whole number' : 'must be a number';
  if (issue.code === 'invalid_value') return 'is not one of the choices';
  if (issue.code === 'invalid_format') return 'has a character that it cannot have, or is too long';
  if (issue.code !== 'too_small' && issue.code !== 'too_big') return undefined;
  const unit = { string: ' characters', array: ' lines' }[issue.origin as string] ?? '';
  if (issue.code === 'too_big') return `must be at most ${issue.maximum.toLocaleString('en')}${unit}`;
  return unit ? 'must not be empty' : `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
}
