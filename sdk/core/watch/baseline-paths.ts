import fs, { type BigIntStats } from 'node:fs';
import { baseName, child, isWithin, namesIn, native, physical } from '../../system/disk/paths.ts';
import { quietly } from '../../system/errors.ts';

/** The bounds of the baseline. A folder with more names than this holds data, not settings. */
const MOST_IN_A_FOLDER = 200;
const MOST_OF_A_PROGRAM = 400;
const MOST_PATHS = 3000;
const MOST_LEVELS = 4;

/** Listed first, so that the bounds never crowd them out. */
const FIRST = ['.ssh', '.kube', '.aws', '.gnupg', '.docker'];

/** Caches, logs, downloads and what programs keep rewriting, by name. */
const NOT_SETTINGS = [
  /cache|history|telemetry|^\.?(?:logs?|tmp|temp|trash|sessions?|state|share|run|dconf|pulse|ibus|dbus)$/i,
  /^(?:\.git|node_modules|site-packages|registry|repository|toolchains|versions|extensions|downloads|pkgs|dists)$/,
  /^(?:\.(?:npm|nvm|rustup|pnpm-store|venv|virtualenvs|var|wine|steam|thunderbird)|\.(?:vscode|cursor)-server.*)$/,
  /\.(?:log|lock|pid|sock|tmp|sw[a-p]|db|sqlite3?)$|-(?:wal|shm|journal)$|^\.?#|~$/,
  /^(?:\.(?:DS_Store|Xauthority|ICEauthority|xsession-errors.*|zcompdump.*|wget-hsts|z)|random_seed)$/,
];
/** A name that marks its folder as a browser's profile, or an Electron app's. */
const PROFILE = /^(?:Local State|Local Storage|Cookies|profiles\.ini)$/;

export interface Listed {
  stats: BigIntStats;
  /** For a folder within the bounds: all its names, also those that are not settings. */
  names?: string[];
}

export interface SettingsPlaces {
  home: string;
  /** `~/.config`, or where `XDG_CONFIG_HOME` puts it. */
  config: string;
  skips(path: string): boolean;
}

/**
 * The dotfiles, dot folders and `~/.config` of a home folder, by physical path, and the home folder itself. Shallow
 * paths come first, since that is where programs keep their settings. Links are followed within the home folder, as
 * they often lead to a repository of dotfiles.
 */
export function listSettings({ home, config, skips }: SettingsPlaces): Map<string, Listed> {
  const listed = new Map<string, Listed>();
  const add = (path: string): string[] => {
    const stats = listed.has(path) || skips(path) ? undefined : lstat(path);
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return [];
    listed.set(path, { stats });
    if (!stats.isSymbolicLink()) return stats.isDirectory() ? [path] : [];
    const target = physical(path);
    return isWithin(target, home) ? add(target) : [];
  };
  const enter = (folder: string, names: string[], wanted = names): string[] => {
    const own = listed.get(folder);
    if (own) own.names = names;
    const settings = wanted.filter((name) => !NOT_SETTINGS.some((pattern) => pattern.test(name)));
    return settings.slice(0, MOST_PATHS - listed.size).flatMap((name) => add(child(folder, name)));
  };

  const [inHome, inConfig] = [namesOf(home) ?? [], namesOf(config) ?? []];
  for (const top of [home, config]) add(top);
  const dotted = inHome.filter((name) => name.startsWith('.'));
  const programs = [...enter(home, inHome, dotted), ...enter(config, inConfig)];
  const rank = (folder: string): number => Number(!FIRST.includes(baseName(folder)));
  let level = programs.sort((a, b) => rank(a) - rank(b)).map((folder) => ({ folder, program: { paths: 0 } }));
  for (let depth = 0; depth < MOST_LEVELS; depth++) {
    level = level.flatMap(({ folder, program }) => {
      const room = Math.min(MOST_IN_A_FOLDER, MOST_OF_A_PROGRAM - program.paths, MOST_PATHS - listed.size);
      const names = room > 0 ? namesOf(folder) : undefined;
      if (!names || names.length > room || names.some((name) => PROFILE.test(name))) return [];
      program.paths += names.length;
      return enter(folder, names).map((inner) => ({ folder: inner, program }));
    });
  }
  return listed;
}

export function lstat(path: string): BigIntStats | undefined {
  return quietly(() => fs.lstatSync(native(path), { bigint: true, throwIfNoEntry: false }));
}

function namesOf(folder: string): string[] | undefined {
  return quietly(() => namesIn(folder));
}
