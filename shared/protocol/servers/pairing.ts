import * as z from 'zod';

/** How one writing tool is called. */
export const Writer = z.object({
  tool: z.string(),
  identity: z
    .record(z.string(), z.string())
    .meta({ description: 'Its own name for each argument of the reading tool that it shares.' }),
  takes: z
    .record(z.string(), z.array(z.string()))
    .optional()
    .meta({ description: 'Its other arguments, each with the JSON types that it allows: `string`, `string[]`.' }),
  needs: z.array(z.string()).optional().meta({ description: 'Those of `takes` that are required.' }),
  constants: z.record(z.string(), z.string()).optional(),
  replaces: z.boolean().optional().meta({ description: 'It writes the whole thing, and makes it if it is missing.' }),
});
export type Writer = z.infer<typeof Writer>;

/** The tools of an MCP server that read and write one sort of thing. */
export const Pairing = z.object({
  thing: z.string(),
  endpoint: z
    .string()
    .optional()
    .meta({ description: "The server's setting that has the URL of the service behind it." }),
  read: z.object({ tool: z.string(), needs: z.array(z.string()) }),
  fields: z.record(z.string(), z.string()).optional().meta({
    description:
      "Where each field is in the reader's answer, as `labels[].name`. Without it, they are matched by name.",
  }),
  update: z.array(Writer).optional(),
  create: z.array(Writer).optional(),
  remove: z.array(Writer).optional(),
});
export type Pairing = z.infer<typeof Pairing>;
