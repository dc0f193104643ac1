/** What a command destroys. */
export interface Loss {
  /** Completes "… destroys". */
  what: string;
  /** The loss applies only if the arguments, joined by spaces, match. */
  when?: RegExp;
  /** If this matches, the command destroys nothing beyond this machine, or the provider keeps a copy. */
  unless?: RegExp;
}

/** The command line of a cloud or a host. */
export interface Tool {
  programs: readonly string[];
  /** Options that take a value and may stand before the command's last word. */
  valued?: string;
  /** Words that may stand before a command and change nothing about it. */
  channels?: readonly string[];
  /** The tool runs the project's own code first. */
  runsCode?: boolean;
  /** By command, and the first match counts. `a|b` is either word, `*` any part of one, and `**` any further words. */
  losses: Readonly<Record<string, string | Loss | null>>;
}

export const DATABASE = 'a database with all its data';
export const MACHINE = 'a virtual machine with the disks that are deleted with it';
export const DISK = 'a disk with all its data';
export const BACKUP = 'a backup, which may be the only copy of its data';
export const CLUSTER = 'a cluster with all that runs in it';
export const ZONE = 'a DNS zone with its records';
export const SECRET = 'the value of a secret';
export const OBJECTS = 'stored objects';
export const IMAGES = 'container images';
export const APP = 'an app with its settings, secrets and attached data';
export const RESOURCE = 'a resource with its settings and any data in it';

export const DESTRUCTIVE_SQL = /\b(?:drop\s+(?:table|schema|database|column|view)|truncate\s|delete\s+from)/i;
