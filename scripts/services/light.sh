#!/usr/bin/env bash
# Installs the runtimes of the light SDK, and the agent frameworks of its examples, into .tools/light.
set -euo pipefail
cd "$(dirname "$0")/../.."
npm install --prefix .tools/light --no-audit --no-fund --loglevel error \
  @langchain/core@1.5.1 @langchain/openai@1.5.8 @openai/agents@0.20.0 bun@1.5.0 deno@2.9.6 langchain@1.6.7 openai@6.49.0 zod@4.6.7
