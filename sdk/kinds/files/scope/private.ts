import path from 'node:path';
import type { Gap } from '../../../../shared/protocol/planning/gap.ts';
import { isCredential } from '../../../../shared/tools/credential-files.ts';
import { baseName, child, isWithin, parent, physical } from '../../../system/disk/paths.ts';
import type { Env } from '../../../system/doors/door.ts';
import type { FilesScope, Root } from './scope.ts';

/**
 * A path that a precaution saves only on request. A `credential` is stamped, so that its loss can be named. `state`,
 * such as a transcript, changes constantly and is no call's work. A `transient` path is not even listed.
 */
export interface Private {
  kind: 'credential' | 'state' | 'transient';
  gap: Gap;
}

type Found = [kind: Private['kind'], store: string];

/** Harness folders, relative to a home folder. */
const HARNESS_FOLDER =
  /^(?:\.(?:claude|codex|gemini|cursor|copilot|dsh|hermes|openclaw|openhands|qwen|aider)|\.(?:config|local\/share|local\/state)\/opencode)(?=\/|$)/;
const HARNESS_VARIABLES = [
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'COPILOT_HOME',
  'DSH_HOME',
  'HERMES_HOME',
  'OPENCLAW_STATE_DIR',
];

/** In a harness's folder: what people write, and settings, which may hold keys. All else there is the harness's state. */
const AUTHORED = /^(?:.*\.md|agents?|commands?|hooks|output-styles|prompts|rules|skills|worktrees|workspace|\.git.*)$/;
const SETTINGS = /^(?:settings|config|mcp|opencode|openclaw)\b.*\.(?:jsonc?|toml|ya?ml)$|^\.env$/;

const STATE_AT_HOME =
  /^(?:\.claude\.json[^/]*|\.[^/]*history|\.(?:histfile|lesshst|viminfo|mozilla|(?:ba|z)sh_sessions)|\.local\/share\/(?:fish\/fish_history|atuin)|\.config\/(?:google-chrome|chromium|BraveSoftware)|AppData\/(?:Local|Roaming)\/(?:Google|Mozilla|BraveSoftware|Claude|Cursor|Microsoft\/(?:Edge|Credentials|Protect|Vault|Windows\/PowerShell))|Library\/(?:Cookies|Keychains|Application Support\/(?:Google|Firefox|Claude|Cursor)))(?=\/|$)/;
const STATE_IN_PROJECT = /\/\.(?:aider\.(?:chat\.history\.md|input\.history|llm\.history)|specstory\/history)(?=\/|$)/;
/** A harness writes a person's answer here while the call waits. */
const PERMISSIONS = '/.claude/settings.local.json';
const SYSTEM_STORE = /^(?:\/private)?\/etc\/(?:ssh|ssl\/private|wireguard|g?shadow-?)(?=\/|$)/;

const TRANSIENT = /\.(?:lock|tmp|backup|pid|sock)\b|-(?:wal|shm|journal)$|^\.#/;
/** Files that tools rewrite next to credentials during normal use. */
const REFRESHED =
  /cache|logs?$|known_hosts|random_seed|trustdb|telemetry|access_tokens|^(?:buildx|desktop|\.token_seed)$/i;

/** The folder in a home folder that has one program's settings. */
const PROGRAM_FOLDER = /^(?:\.config\/|\.local\/share\/|Library\/|AppData\/\w+\/|(?=\.))[^/]+/;
/** The folders that have many programs' settings. */
const SHARED_FOLDER = /^(?:\.config|\.local(?:\/share)?|Library|AppData(?:\/\w+)?)$/;
const ANY_HOME = /^\/(?:(?:home|(?:[a-z]\/)?Users)\/[^/]+|root)(?=\/)/;

/** Where the agent's variables have moved harnesses' folders. */
export function movedHarnessFolders(env: Env, cwd: string): string[] {
  const gemini = env.GEMINI_CLI_HOME && `${env.GEMINI_CLI_HOME}/.gemini`;
  const folders = [...HARNESS_VARIABLES.map((name) => env[name]), gemini];
  return folders.flatMap((folder) => (folder ? physical(path.resolve(cwd, folder)) : []));
}

/** Whether a harness, and not the call, is what wrote this path during a call. */
export function isHarnessState(scope: FilesScope, key: string): boolean {
  return scope.harnessFolders !== undefined && (key.endsWith(PERMISSIONS) || knownAt(scope, key)?.[0] === 'state');
}

export class PrivatePaths {
  /** Roots in which all is saved: those that are protected, and a workspace that lies inside a store. */
  readonly #open: Root[];
  readonly #gaps = new Map<string, Gap>();

  constructor(private readonly scope: FilesScope) {
    const inStore = ({ path }: Root): boolean => parent(path) !== scope.home && knownAt(scope, path) !== undefined;
    this.#open = scope.roots.filter(
      (root) => root.standing === 'protected' || (root.standing === 'workspace' && inStore(root)),
    );
  }

  at(key: string, isFolder: boolean): Private | undefined {
    if (this.scope.harnessFolders === undefined) return undefined;
    const found = knownAt(this.scope, key) ?? (isFolder ? undefined : this.#guessed(key));
    if (found === undefined || this.#open.some((root) => isWithin(key, root.path))) return undefined;
    const [kind, store] = found;
    const what = kind === 'credential' ? 'may hold credentials' : "is a program's own record";
    const message = `${store} ${what}, so it is saved only if a call is known to change it, or after \`unregret protect\``;
    const gap = this.#gaps.get(store) ?? { code: 'excluded', message, blocking: false };
    this.#gaps.set(store, gap);
    const name = baseName(key);
    return { kind: TRANSIENT.test(name) || (key !== store && REFRESHED.test(name)) ? 'transient' : kind, gap };
  }

  /**
   * Among a home folder's settings, guess credentials by name alone, unless the call or the workspace is about that
   * program.
   */
  #guessed(key: string): Found | undefined {
    const inHome = fromHome(this.scope, key);
    if (inHome === undefined || (inHome.includes('/') && !PROGRAM_FOLDER.test(inHome))) return undefined;
    if (key.includes('/.git/') || HARNESS_FOLDER.test(inHome) || !isCredential(`/${inHome}`)) return undefined;
    const isNarrow = ({ path }: Root): boolean => !SHARED_FOLDER.test(fromHome(this.scope, path) ?? '.config');
    return this.scope.roots.some((root) => isWithin(key, root.path) && isNarrow(root))
      ? undefined
      : ['credential', key];
  }
}

function knownAt(scope: FilesScope, key: string): Found | undefined {
  const inHome = fromHome(scope, key) ?? '';
  const upTo = (pattern: RegExp): string | undefined => {
    const [start] = pattern.exec(inHome) ?? [];
    return start && key.slice(0, -inHome.length) + start;
  };
  const harness =
    scope.harnessFolders?.find((folder) => isWithin(key, folder) && !isWithin(scope.home, folder)) ??
    upTo(HARNESS_FOLDER);
  if (harness !== undefined) {
    const [name = ''] = key.slice(harness.length + 1).split('/', 1);
    return name === '' || AUTHORED.test(name)
      ? undefined
      : [SETTINGS.test(name) ? 'credential' : 'state', child(harness, name)];
  }
  const state = upTo(STATE_AT_HOME) ?? (STATE_IN_PROJECT.test(key) ? key : undefined);
  if (state) return ['state', state];
  const program = upTo(PROGRAM_FOLDER);
  const store =
    program && isCredential(program.slice(key.length - inHome.length - 1)) ? program : SYSTEM_STORE.exec(key)?.[0];
  return store ? ['credential', store] : undefined;
}

/** A path from this user's home folder, or from another's. */
function fromHome({ home }: FilesScope, key: string): string | undefined {
  const start = isWithin(key, home) ? home : ANY_HOME.exec(key)?.[0];
  return start === undefined || key === start ? undefined : key.slice(child(start, '').length);
}
