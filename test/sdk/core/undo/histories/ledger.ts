import fs from 'node:fs';
import path from 'node:path';

/** The snapshots of these tests leave out a file of this size. */
export const LARGE = 3000;

/** One state of one file, and who put it there. */
export interface Version {
  content: string | undefined;
  author: string;
  /** The calls that were open when it was written, and whose backups cover the file. */
  within: string[];
  previous?: Version;
  /** For an undo's write: the version that it brought back. */
  original?: Version;
}

/** The truth about a workspace, which the product has to work out from what it sees. */
export class Ledger {
  readonly #versions = new Map<string, Version>();
  #written = 0;

  constructor(
    readonly folder: string,
    readonly names: string[],
  ) {
    for (const name of names) this.#versions.set(name, { content: undefined, author: 'person', within: [] });
  }

  current(name: string): Version {
    return this.#versions.get(name) as Version;
  }

  write(name: string, how: 'small' | 'large' | 'remove', author: string, within: string[]): void {
    const content = how === 'remove' ? undefined : `${author} ${++this.#written}`.padEnd(how === 'large' ? LARGE : 0);
    const previous = this.current(name);
    if (content === previous.content) return;
    if (content === undefined) fs.rmSync(path.join(this.folder, name));
    else fs.writeFileSync(path.join(this.folder, name), content);
    this.#versions.set(name, { content, author, within, previous });
  }

  /** Takes in what an undo wrote, and returns those files with the versions that they had. */
  catchUp(author: string, within: (name: string) => string[]): [string, Version][] {
    return this.names.flatMap((name) => {
      const file = path.join(this.folder, name);
      const [previous, content] = [this.current(name), fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : undefined];
      if (content === previous.content) return [];
      let original: Version | undefined = previous;
      while (original && original.content !== content) original = original.previous;
      this.#versions.set(name, { content, author, within: within(name), previous, original });
      return [[name, previous]];
    });
  }
}

/**
 * Whether going from a version back to this content passes only over versions that `mayGo`. From a missing file that
 * `mayReturn`, any content will do.
 */
export function leadsBack(
  from: Version | undefined,
  content: string | undefined,
  mayGo: (version: Version) => boolean,
  mayReturn = (_: Version) => false,
): boolean {
  if (from === undefined) return false;
  if (from.content === content || (from.content === undefined && mayReturn(from))) return true;
  return [mayGo(from) ? from.previous : undefined, from.original].some((next) =>
    leadsBack(next, content, mayGo, mayReturn),
  );
}

/** Whether one of these authors once removed the file. */
export function wasRemovedBy(version: Version | undefined, authors: string[]): boolean {
  if (version === undefined) return false;
  return (version.content === undefined && authors.includes(version.author)) || wasRemovedBy(version.previous, authors);
}
