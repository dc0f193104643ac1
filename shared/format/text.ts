/** Text without the byte-order mark that an editor may have put first. `TextDecoder` does this for bytes. */
export function withoutMark(text: string): string {
  return text.replace(/^\ufeff/, '');
}

/** The byte-order mark that text starts with, or `''`, for an edit that must keep it. */
export function markOf(text: string): string {
  return text.slice(0, text.length - withoutMark(text).length);
}

/** What a sticky pattern matches at a place in a text. */
export function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}
