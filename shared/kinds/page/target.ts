import * as z from 'zod';

/** The addresses of a page and of the request that it made, without their secrets. */
export const PageTarget = z.object({ page: z.string(), request: z.string() });
export type PageTarget = z.infer<typeof PageTarget>;
