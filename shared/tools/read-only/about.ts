import { type Args, list } from '../../shell/rules/reader.ts';

/** Programs known to answer or reject `--version` and `--help` and do nothing else. A script may ignore both. */
const WELL_KNOWN = new Set(
  list(`node npm npx pnpm yarn bun deno tsc python python2 python3 pip pip3 pipx uv poetry conda mamba micromamba pytest
    ruff black mypy ruby gem bundle perl php composer java javac mvn gradle go cargo rustc rustup dotnet swift gcc g++ cc
    clang make cmake ninja git gh docker docker-compose podman kubectl helm terraform tofu aws gcloud az psql pg_dump
    mysql mysqldump mariadb sqlite3 redis-cli redis-server mongosh bash zsh curl wget rsync tar gzip bzip2 xz zstd zip
    unzip sed awk gawk find xargs patch rm rmdir mv cp ln dd tee touch mkdir chmod chown chgrp install truncate shred
    split date hostname mount uniq man brew apt apt-get dpkg systemctl vim nvim tmux`),
);

const SHORT_VERSION: Record<string, string> = {
  '-v': 'node npm npx pnpm yarn bun tsc ruby perl php docker gcc clang make git nginx',
  '-V': 'python python2 python3 pip pip3 uv cargo rustc psql mysql curl wget ssh tmux',
  '-version': 'java javac ffmpeg ffprobe',
  version: 'openssl',
};

/** How many words may precede `--help`. With one more, `docker run IMAGE --help` would start a container. */
const HELP_DEPTH = new Map(Object.entries({ git: 1, docker: 1, npm: 1, pip: 1, uv: 1, kubectl: 1, helm: 2, gh: 2 }));

/** Whether the command only asks a program for its version or its help. */
export function asksAbout(program: string, args: Args): boolean {
  const last = args.at(-1);
  if (last === undefined) return false;
  if (args.length > 1) {
    const path = args.slice(0, -1);
    return last === '--help' && path.length <= (HELP_DEPTH.get(program) ?? 0) && path.every(isName);
  }
  if (last === '--version' || last === '--help') return WELL_KNOWN.has(program);
  return Object.hasOwn(SHORT_VERSION, last) && list(SHORT_VERSION[last] ?? '').includes(program);
}

function isName(word: string | undefined): boolean {
  return /^[a-z][a-z-]*$/.test(word ?? '');
}
