/** Characters with which an agent's text could rewrite a screen or imitate other text, and bytes that are not text. */
const UNPRINTABLE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  /[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028\u2029\u2060-\u2064\ufeff\udc80-\udcff\p{Bidi_Control}\u{e0000}-\u{e007f}]/gu;

/** Text that is safe to show a person. Line feeds and tabs stay, and what would not be seen is spelled out. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.codePointAt(0) as number;
    // A low surrogate alone stands for one byte of a name that is not UTF-8.
    if (code < 0x100 || code >> 8 === 0xdc) return `\\x${(code & 0xff).toString(16).padStart(2, '0')}`;
    return code > 0xffff ? `\\u{${code.toString(16)}}` : `\\u${code.toString(16).padStart(4, '0')}`;
  });
}
