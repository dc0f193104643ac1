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

# Packages whose own test suites must give the same results watched and bare. Only their source archives have the tests.
suites=$tools/python-suites
if [ ! -x "$suites/bin/pytest" ]; then
  "$tools/python3.14/bin/python" -m venv "$suites"
  pip=("$suites/bin/pip" --quiet --disable-pip-version-check)
  "${pip[@]}" download --no-deps --no-binary click,requests,filelock --dest "$suites/sources" \
    click==8.3.1 requests==2.32.5 filelock==3.20.0
  "${pip[@]}" install "$suites"/sources/*.tar.gz \
    'pytest<9' pytest-asyncio pytest-httpbin pytest-mock pytest-timeout pysocks trustme virtualenv
fi

# Three more releases of Node, the libraries that the probe for Node knows, and packages that ship their own tests.
node=.tools/watch-node
if [ ! -f "$node/node_modules/sqlite3/build/Release/node_sqlite3.node" ]; then
  build=node-$(node -p 'process.platform + "-" + process.arch')
  npm install --prefix "$node" --ignore-scripts --no-bin-links --no-audit --no-fund --loglevel error \
    "node18@npm:$build@18" "node22@npm:$build@22" "node24@npm:$build@24" \
    pg@8 mysql@2 mysql2@3 ioredis@5 redis@5 mongodb@6 better-sqlite3@11 sqlite3@5 sequelize@6 drizzle-orm@0.45 \
    axios@1 undici@6 aws-sdk@2 nock@14 graceful-fs@4 jest@29 \
    fastify@5 fastify-plugin@5 proxyquire@2 resolve@1 tape@5 pino@9 tap@npm:libtap@1 execa@5 flush-write-stream@2
  # Both are compiled against the headers of this Node, so that nothing is downloaded.
  npm_config_build_from_source=true npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') \
    npm rebuild --prefix "$node" better-sqlite3 sqlite3
fi
