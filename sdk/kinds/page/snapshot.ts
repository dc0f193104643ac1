/** A page as markup, and its fields as JSON. */
export type Snapshot = { html: string; fields: string } | { problem: string };
