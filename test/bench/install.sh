#!/usr/bin/env bash
# Installs the peers of the benchmarks, and the projects that they watch, into .tools/peers. Debian; needs root, and micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p .tools/bin
peers=$(cd .tools && pwd -P)/peers

[ -x "$peers/restic/bin/restic" ] ||
  micromamba create --yes --quiet --prefix "$peers/restic" --override-channels --channel conda-forge restic=0.18.1
[ -d "$peers/node_modules/cc-safety-net" ] ||
  npm install --prefix "$peers" --ignore-scripts --no-audit --no-fund --loglevel error cc-safety-net@2.4.5
ln -sf ../peers/restic/bin/restic ../peers/node_modules/.bin/cc-safety-net .tools/bin/

if [ ! -d "$peers/click/tests" ]; then
  python3 -m venv "$peers/python"
  "$peers/python/bin/pip" install --quiet pytest==8.3.4 click==8.1.8
  "$peers/python/bin/pip" download --quiet --no-deps --no-binary click --dest "$peers/click" click==8.1.8
  tar -xzf "$peers"/click/click-*.tar.gz -C "$peers/click" --strip-components 1
fi
[ -f "$peers/app/package-lock.json" ] ||
  npm install --prefix "$peers/app" --cache "$peers/npm-cache" --ignore-scripts --no-audit --no-fund --loglevel error \
    --no-omit-lockfile-registry-resolved express@4.21.2 eslint@9.17.0 typescript@5.7.2 webpack@5.97.1

if ! command -v go >/dev/null || ! command -v borg >/dev/null || [ ! -x /usr/bin/time ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends borgbackup time golang-go
fi
