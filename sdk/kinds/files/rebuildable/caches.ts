import { baseName, child, parent } from '../../../system/disk/paths.ts';
import { type Evidence, type Owner, ownPaths, type Rebuildable } from './evidence.ts';

/** A cache folder that one tool fills. Any other top-level name in it counts as a person's file. */
interface Cache {
  tool: string;
  folders: RegExp;
  files?: RegExp;
  /** The package that the `package.json` beside it must name. */
  dependency?: string;
}

const MARKERS = /^(?:CACHEDIR\.TAG|\.gitignore|README(?:\.md)?|\.?lock)$/;
const GENERATED = /\.(?:json|[cm]?js|ts)$/;

/** Known cache folders. Excludes `dist` and `build`, since the tool and the sources behind those are unknown. */
const CACHES = new Map<string, Cache>(
  Object.entries({
    '.mypy_cache': { tool: 'mypy', folders: /^\d+\.\d+$/, files: /^missing_stubs$/ },
    '.pytest_cache': { tool: 'pytest', folders: /^[vd]$/ },
    '.ruff_cache': { tool: 'ruff', folders: /^(?:[\d.]+|content)$/ },
    '.pnpm-store': { tool: 'pnpm', folders: /^v\d+$/ },
    '.turbo': { tool: 'turbo', folders: /^(?:cache|cookies|daemon|runs)$/, files: /^turbo-.*\.log$/ },
    '.parcel-cache': { tool: 'parcel', dependency: 'parcel', folders: /^$/, files: /\.mdb$|[0-9a-f]{16}/ },
    '.next': {
      tool: 'next',
      dependency: 'next',
      folders: /^(?:build|cache|dev|diagnostics|export|server|standalone|static|types)$/,
      files: /\.(?:json|js)$|^(?:BUILD_ID|trace.*)$/,
    },
    '.nuxt': {
      tool: 'nuxt',
      dependency: 'nuxt',
      folders: /^(?:cache|dev|dist|manifest|schema|types)$/,
      files: GENERATED,
    },
    '.svelte-kit': {
      tool: 'SvelteKit',
      dependency: '@sveltejs/kit',
      folders: /^(?:adapter-.*|cloudflare.*|generated|output|types)$/,
      files: GENERATED,
    },
  }),
);

/** Known caches, relative to the home folder. Not all of `~/.cache`: other programs keep irreplaceable data there. */
const HOME_CACHE =
  /^(?:\.(npm)\/_cacache|Library\/Caches\/([^/]+)|\.cache\/(?:(huggingface)\/hub|(pip|uv|yarn|pnpm|deno|node-gyp|typescript|go-build|gopls|composer|Homebrew|ms-playwright|puppeteer|Cypress|electron|pre-commit|ccache|sccache|mozilla|chromium|google-chrome|thumbnails|mesa_shader_cache)))$/;

const CARGO_FILES = /^(?:CACHEDIR\.TAG|\.rust\w+\.json|\.future-incompat-report\.json|\.cargo-.*lock)$/;
const CARGO_FOLDERS = /^(?:\.fingerprint|build|deps|examples|incremental)$/;

export const CACHE_NAMES = [...CACHES.keys(), '__pycache__', 'target'];

export function homeCacheTool(folder: string, home: string): string | undefined {
  const start = child(home, '');
  return folder.startsWith(start) ? HOME_CACHE.exec(folder.slice(start.length))?.slice(1).find(Boolean) : undefined;
}

/** The cache or the build output of a known tool. A `CACHEDIR.TAG` alone does not say what would make a folder again. */
export function cache(disk: Evidence, folder: string, home: string): Rebuildable | undefined {
  const name = baseName(folder);
  if (name === '__pycache__') return bytecode(disk, folder);
  if (name === 'target') return cargoOutput(disk, folder);
  const tool = homeCacheTool(folder, home);
  const known = tool ? { tool, folders: /./ } : CACHES.get(name);
  if (known === undefined) return undefined;
  const { folders, files, dependency }: Cache = known;
  if (dependency && !disk.text(child(parent(folder), 'package.json'))?.includes(`"${dependency}"`)) return undefined;
  const own = ownPaths(disk, folder, (path, entry) => {
    const made = disk.entry(path)?.type === 'folder' ? folders.test(entry) : MARKERS.test(entry) || files?.test(entry);
    return made ? 'tool' : 'person';
  });
  return { how: `${known.tool} makes it again when it runs`, own };
}

export function sourceOfBytecode(name: string): string | undefined {
  // Python writes it under a name with a number at the end, and then renames it.
  return /\.pyc(?:\.\d+)?$/.test(name) ? name.replace(/\.[a-z]+-?\d[^/]*\.pyc(?:\.\d+)?$/, '.py') : undefined;
}

function bytecode(disk: Evidence, folder: string): Rebuildable {
  const sources = new Set(disk.names(parent(folder)));
  const own = ownPaths(disk, folder, (_, name) => (sources.has(sourceOfBytecode(name) ?? '') ? 'tool' : 'person'));
  return { how: 'Python makes it again from the source files', own };
}

/** Cargo keeps a `.fingerprint` in each profile's folder, and writes a `.d` file beside each product. */
function cargoOutput(disk: Evidence, folder: string): Rebuildable | undefined {
  const has = (at: string, name: string): boolean => disk.entry(child(at, name)) !== undefined;
  if (!has(parent(folder), 'Cargo.toml') || !has(folder, 'CACHEDIR.TAG')) return undefined;
  const own = ownPaths(disk, folder, (path, name): Owner => {
    const above = parent(path);
    if (CARGO_FILES.test(name) || (name === 'doc' && has(path, 'crates.js'))) return 'tool';
    if (!has(above, '.fingerprint')) return disk.entry(path)?.type === 'folder' ? 'mixed' : 'person';
    const product = has(above, `${name.replace(/\.(?:d|a|rlib|so|dylib|wasm|exe|dSYM)$/, '')}.d`);
    return product || CARGO_FOLDERS.test(name) ? 'tool' : 'person';
  });
  return { how: `\`cargo build\` in ${parent(folder)} makes it again`, own };
}
