import { editing, type Tool, text, unknown } from './tools.ts';

const HEADER = /^[ \t]*\*\*\*[ \t]*(?:(?:Add|Update|Delete)[ \t]+File|Move[ \t]+to):(.+)$/gm;
/** Hermes's own addition to the format. */
const MOVE = /^\*\*\*[ \t]*Move[ \t]+File:(.+?)->(.+)$/gm;

/** Every file that a patch in the `*** Begin Patch` format writes, moves or deletes. */
export function filesIn(patch: string): string[] {
  const matches = [...patch.matchAll(HEADER), ...patch.matchAll(MOVE)];
  return matches.flatMap((match) => match.slice(1).map((file) => file.trim())).filter(Boolean);
}

/** A tool that applies the patch in this argument. A patch in another format is an unknown call. */
export function patch(field: string): Tool {
  return (use) => {
    const files = filesIn(text(use, field));
    return files.length > 0 ? editing(use, files) : unknown({ ...use, input: {} });
  };
}
