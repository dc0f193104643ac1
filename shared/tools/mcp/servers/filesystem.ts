import { escapePattern } from '../../../pattern.ts';
import type { Inquiry } from '../../../shell/inquiry.ts';
import { collapse, folderOf } from '../../../shell/paths.ts';
import { type ServerRule, startsElsewhere, type ToolRule, type ToolUse, withStrings } from '../rule.ts';

export const filesystem: ServerRule = {
  product: 'secure-filesystem-server',
  names: /(?:^|[-_.])(?:file[-_]?system|fs)(?:$|[-_.])/i,
  reads: [
    'read_file',
    'read_text_file',
    'read_media_file',
    'read_multiple_files',
    'list_directory',
    'list_directory_with_sizes',
    'directory_tree',
    'search_files',
    'get_file_info',
    'list_allowed_directories',
  ],
  writes: {
    write_file: files(['path']),
    edit_file: files(['path']),
    create_directory: files(['path']),
    move_file: files(['source', 'destination'], true),
  },
  listsFolders: 'list_allowed_directories',
};

function files(selectors: readonly string[], recursive?: true): ToolRule {
  return withStrings(selectors, (use, paths) => {
    for (const path of paths) changesFile(use, path, recursive);
  });
}

function changesFile(use: ToolUse, spelled: string, recursive?: true): void {
  const { server, tool, cwd, wrapped, inquiry, findings } = use;
  const doubt = (why: string): void => findings.doubt(why, !inquiry.waiting);
  const way = wrapped?.hop.server;
  if (way && ('url' in way || startsElsewhere(way.argv))) {
    doubt(`the files of ${server} may not be those of this machine`);
    return;
  }

  const inHome = /^~(?:\/|$)/.test(spelled);
  const home = inHome ? inquiry.ask({ kind: 'env', name: 'HOME' }) : undefined;
  const starts = spelled.startsWith('/') ? [''] : inHome ? (home ? [home] : []) : (wrapped?.folders ?? []);
  if (starts.length === 0) doubt(`it is not known where ${server} looks for ${spelled}`);
  for (const start of starts.length > 0 ? starts : [cwd]) {
    // The server takes `..` by its spelling, before it follows any link.
    const path = collapse(`${start}/${inHome ? spelled.slice(1) : spelled}`);
    // The server also treats Unicode-equivalent names as the same.
    for (const form of [path, path.normalize('NFC'), path.normalize('NFD'), ...spellingsOf(path, inquiry)]) {
      findings.file([], { path: form, follow: true, ...(recursive && { recursive }) }, tool);
    }
    findings.writes = true;
    // A hook cannot see that a server runs in a container, but the server's folders are then missing here.
    const top = path.split('/').slice(0, 3).join('/');
    if (!wrapped && inquiry.ask({ kind: 'path', path: top === path ? folderOf(path) : top }) === null) {
      doubt(`${path} may not be a path of this machine`);
    }
  }
}

/** A path as the disk spells it, where each of its names may be in a form of its own. */
function spellingsOf(path: string, inquiry: Inquiry): string[] {
  let paths = [''];
  for (const name of path.split('/').slice(1)) {
    const composed = name.normalize('NFC');
    const pattern = composed
      .split(/\P{ASCII}+/u)
      .map(escapePattern)
      .join('*');
    paths = paths.flatMap((folder) => {
      const listed =
        /\P{ASCII}/u.test(name) && inquiry.ask({ kind: 'glob', pattern: `${escapePattern(folder)}/${pattern}` });
      const found = (listed || []).filter((one) => one.slice(folder.length + 1).normalize('NFC') === composed);
      return found.length > 0 ? found : [`${folder}/${name}`];
    });
  }
  return paths;
}
