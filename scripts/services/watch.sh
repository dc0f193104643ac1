#!/usr/bin/env bash
# Installs the libraries that the watch's probes know, into .tools/watch, and MongoDB's server.
set -euo pipefail
cd "$(dirname "$0")/../.."
bash scripts/services/mongodb.sh
mkdir -p .tools/watch
tools=$(cd .tools/watch && pwd -P)

# The oldest and the newest Python that the probe supports, each with the newest libraries that it can have.
for version in 3.8 3.14; do
  prefix=$tools/python$version
  [ -x "$prefix/bin/pip" ] ||
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "python=$version" pip mysqlclient
  [ -x "$prefix/bin/mypy" ] ||
    "$prefix/bin/pip" install --quiet --disable-pip-version-check --root-user-action ignore --prefer-binary \
      psycopg2-binary 'psycopg[binary]' asyncpg pymysql redis pymongo requests httpx aiohttp boto3 \
      django 'sqlalchemy[asyncio]' gevent coverage pytest ruff mypy
done
