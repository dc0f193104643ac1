import { withoutMark } from '../../format/text.ts';

const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)[ \t]*=[ \t]*(?:'([^'\n]*)'|"((?:[^"\\\n]|\\.)*)"|([^\r\n]*))/gm;
const LONGEST_VALUE = 8192;

/** The variables of a dotenv file. `${NAME}` is an earlier one, or else one of `outer`. */
export function readDotenv(
  text: string,
  outer: Readonly<Record<string, string | undefined>> = {},
): Map<string, string> {
  const variables = new Map<string, string>();
  for (const [, name = '', single, double, bare = ''] of withoutMark(text).matchAll(ASSIGNMENT)) {
    const value = double?.replace(/\\(["\\])/g, '$1') ?? bare.replace(/(?:^|\s)#.*/, '').trim();
    if ((single ?? value).length > LONGEST_VALUE) continue;
    const expanded = value.replace(
      /\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)/g,
      (spelled, braced: string | undefined, otherwise: string | undefined, plain: string) =>
        variables.get(braced ?? plain) ?? outer[braced ?? plain] ?? otherwise ?? spelled,
    );
    if (expanded.length <= LONGEST_VALUE) variables.set(name, single ?? expanded);
  }
  return variables;
}
