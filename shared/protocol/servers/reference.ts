import * as z from 'zod';

export const VariableName = z.string().regex(/^[A-Za-z_]\w*$/);

/** Where a call got a secret. A backup holds this in its place, and each capture and undo looks there again. */
export const Reference = z.union([
  /** A variable of a dotenv file, or else of the environment. */
  z.strictObject({ variable: VariableName, file: z.string().optional() }),
  /** A whole file, or the rest of its first line that starts with `after`, without a closing quote. */
  z.strictObject({ file: z.string(), after: z.string().optional() }),
]);
export type Reference = z.infer<typeof Reference>;

/** The parts of a login that the call takes from variables beyond its door, as the names of those. */
export const Beyond = z.partialRecord(z.enum(['host', 'port', 'user', 'database', 'password']), VariableName);
export type Beyond = z.infer<typeof Beyond>;

/** The fields by which a connection gets its password. */
export const Password = z.object({
  /** Set only if the password is written in the call itself. */
  password: z.string().optional(),
  /** A reference to the password, or to a URL or connection string that holds it. */
  login: Reference.optional(),
  beyond: Beyond.optional(),
});
export type Password = z.infer<typeof Password>;
