/** What a harness may add, remove or change inside a command as it quotes it for a shell. */
const QUOTING = `([[:space:]'"\\]|< /dev/null)*`;
const QUOTED = /(?:[\0-\x20'"\\\ud800-\udfff]|< \/dev\/null)+/u;
/** Of a longer command, only this much of each end is compared, since a shell compiles the pattern slowly. */
const END_CHARACTERS = 200;

/**
 * An extended regular expression for the text of a shell that runs this command: alone, or as one of its commands.
 * A shell that only mentions the command, as `grep make` does `make`, must not match. It would use up the call's watch.
 */
export function patternOf(command: string): string {
  const characters = [...command.split(QUOTED).filter(Boolean).join('\0')];
  const ends =
    characters.length > 2 * END_CHARACTERS
      ? [characters.slice(0, END_CHARACTERS), characters.slice(-END_CHARACTERS)]
      : [characters];
  const spell = (character: string): string =>
    character === '\0' ? QUOTING : /[!-,.:-?[-^`{-~]/.test(character) ? `\\\\?${literal(character)}` : character;
  const body = ends.map((end) => end.map(spell).join('')).join('.*');
  return `(^|eval|[{(;&\n])${QUOTING}${body}${QUOTING}($|[;&)}<>\n])`;
}

function literal(character: string): string {
  return character === '^' ? '\\^' : `[${character}]`;
}
