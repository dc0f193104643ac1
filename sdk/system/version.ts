declare const BUILD: { version: string; id: string } | undefined;

/** Filled in by the build. `id` differs between any two builds, so that a resident process of another is replaced. */
export const build = typeof BUILD === 'undefined' ? { version: '0.0.0', id: 'source' } : BUILD;
