#!/usr/bin/env bash
# Installs the container engines that build and run the service's image, and MinIO for its bucket.
set -euo pipefail
cd "$(dirname "$0")/../.."
bash scripts/services/containers.sh
bash scripts/services/stores.sh
