/** Names are in lower case. A setting that is indented below one with no value is `s3.addressing_style`. */
export type IniSetting = [name: string, value: string];

/**
 * The sections of an INI file by title, as Python's configparser reads it, and with it the aws CLI and offlineimap.
 * What comes before any title is under the empty one. A name may repeat.
 */
export function readIni(text: string): Map<string, IniSetting[]> {
  let section: IniSetting[] = [];
  const sections = new Map([['', section]]);
  let parent: { name: string; depth: number } | undefined;
  for (const line of text.split('\n')) {
    const trimmed = line.trim();
    const title = /^\[([^\]]*)\]/.exec(trimmed)?.[1]?.trim();
    const sign = trimmed.search(/[=:]/);
    if (title !== undefined) {
      [section, parent] = [sections.get(title) ?? [], undefined];
      sections.set(title, section);
    } else if (sign > 0 && !/^[#;]/.test(trimmed)) {
      const [name, value] = [trimmed.slice(0, sign).trim().toLowerCase(), trimmed.slice(sign + 1).trim()];
      const depth = line.search(/\S/);
      if (parent && depth > parent.depth) section.push([`${parent.name}.${name}`, value]);
      else {
        section.push([name, value]);
        parent = value === '' ? { name, depth } : undefined;
      }
    }
  }
  return sections;
}
