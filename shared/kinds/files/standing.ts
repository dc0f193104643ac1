import type { FilePath } from '../../protocol/file-path.ts';
import type { Hop, Step } from '../../protocol/planning/step.ts';
import { isLiteral, prefixOf } from '../../shell/arg.ts';
import type { Findings, Mention } from '../../shell/findings.ts';
import type { Inquiry } from '../../shell/inquiry.ts';
import { collapse, folderOf, isWithin, REMOTE_HOME, spellTarget, tidy } from '../../shell/paths.ts';
import { isOnWindows, placed } from '../../shell/windows/paths.ts';

/** System trees, which hold no user's work. */
const SYSTEM_TREES =
  /^\/(?:bin|boot|dev|lib\w*|nix|proc|run|sbin|snap|sys|System|opt\/homebrew\/(?!etc|var)\w+|usr(?!\/local\/(?:etc|var)\/.|\/share\/nginx\/))(?:\/|$)/;
/** Shared system folders. A mention of something inside one counts, but never of the whole folder. */
const SYSTEM_FOLDERS =
  /^(?:\/private)?\/(?:Applications|Library|Users|Volumes|etc|home|media|mnt|opt(?:\/homebrew)?|private|srv|tmp|var(?:\/(?:cache|folders|lib|log|run|tmp))?|)$/;
/** The same for Windows. A switch such as cmd's `/c` also reads as a drive. */
const WINDOWS_FOLDERS = /^\/[a-z](?:\/(?:Users|ProgramData|(?:Windows|Program Files(?: \(x86\))?)(?:\/.*)?))?$/i;

/** What is saved before a call that the rules do not fully understand: the standing set, and what the call mentions. */
export function standingSteps(inquiry: Inquiry, findings: Findings): Step[] {
  const workspace = inquiry.ask({ kind: 'workspace' });
  const standing = workspace ? [workspace.root, ...workspace.protect].map(collapse) : [];
  const byDoor = new Map<string, { door: readonly Hop[]; paths: Map<string, FilePath> }>();
  const add = (door: readonly Hop[], path: FilePath): void => {
    const group = byDoor.get(JSON.stringify(door)) ?? { door, paths: new Map() };
    byDoor.set(JSON.stringify(door), group);
    group.paths.set(path.path, { ...group.paths.get(path.path), ...path, recursive: true, follow: true });
  };

  for (const [at, path] of standing.entries()) add([], { path, standing: at === 0 ? 'workspace' : 'protected' });
  for (const mention of findings.mentions.values()) {
    if (!isWorthSaving(mention, standing, inquiry)) continue;
    const { door, path, given } = mention;
    const spelled = spellTarget(tidy(isLiteral(path) ? path : (path.pattern as string)));
    add(door, { path: spelled, ...(!isLiteral(path) && { glob: true }), ...(given && { given }) });
  }
  return [...byDoor.values()].map(({ door, paths }) => ({
    kind: 'files',
    target: { paths: [...paths.values()] },
    tier: 3,
    reason: `the call is not fully understood, so ${door.length > 0 ? '' : 'the workspace, protected paths and '}the paths that it mentions are saved`,
    precaution: true,
    ...(door.length > 0 && { door: [...door] }),
  }));
}

function isWorthSaving({ path, door, as, given }: Mention, standing: readonly string[], inquiry: Inquiry): boolean {
  const prefix = prefixOf(path);
  // A pattern that takes every name in a folder is as good as the folder.
  const spelled = isLiteral(path) || !prefix.endsWith('/') ? prefix : folderOf(prefix);
  const place = collapse(door.length > 0 ? spelled : (placed(spelled, inquiry) ?? spelled));
  if (WINDOWS_FOLDERS.test(place) && isOnWindows(place, inquiry)) return false;
  if (SYSTEM_TREES.test(place) || SYSTEM_FOLDERS.test(place)) return false;
  if (isWithin(place, REMOTE_HOME) || door.some(({ via }) => via !== 'sudo'))
    return as === 'path' && place !== REMOTE_HOME;
  const isAround = (inHome: string): boolean | undefined => {
    const home = inquiry.ask({ kind: 'env', name: 'HOME' });
    return typeof home === 'string' ? isWithin(collapse(home + inHome), place) : undefined;
  };
  // The standing set is saved anyway. But a call that is given the place of unregret's own folder may destroy that.
  if (standing.some((root) => isWithin(place, root))) {
    const mayBe = standing.includes(place) || /\/\.local(?:\/state(?:\/unregret)?)?$/.test(place);
    return given === true && isLiteral(path) && mayBe && isAround('/.local/state/unregret') === true;
  }
  // Running in the home folder does not count as mentioning it.
  return as !== 'folder' || isAround('') === false;
}
