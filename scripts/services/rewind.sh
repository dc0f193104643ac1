#!/usr/bin/env bash
# Installs Claude Code, and Django with its PostgreSQL driver into .tools/django.
set -euo pipefail
cd "$(dirname "$0")/../.."
bash scripts/services/harnesses.sh claude-code
[ -x .tools/django/bin/django-admin ] || {
  python3 -m venv "$(cd .tools && pwd -P)/django"
  .tools/django/bin/pip install --quiet --disable-pip-version-check 'django>=5.2,<5.3' 'psycopg[binary]'
}
