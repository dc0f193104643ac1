#!/usr/bin/env bash
# Installs coding agents for the tests to drive, each into .tools/harnesses/NAME. With no names, all of them.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p .tools/harnesses
root=$(cd .tools/harnesses && pwd -P)

from_npm() { npm install --prefix "$folder" --no-audit --no-fund --loglevel error "$@"; }

# For agents that need a newer Node than unregret does.
with_node() { PATH="$root/node/node_modules/.bin:$PATH" from_npm "$@"; }

from_pypi() {
  micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge python=3.12 pip
  "$folder/bin/python" -m pip install --quiet --no-compile --disable-pip-version-check --root-user-action ignore "$@"
}

recipe() {
  case $1 in
    claude-code) echo from_npm @anthropic-ai/claude-code@2.1.358 ;;
    codex) echo from_npm @openai/codex@0.177.3 ;;
    gemini-cli) echo from_npm @google/gemini-cli@0.72.0 ;;
    copilot) echo from_npm @github/copilot@1.0.102 ;;
    opencode) echo from_npm opencode-ai@1.19.5 @opencode-ai/plugin@1.19.3 ;;
    node) echo from_npm node@24.16.0 ;;
    openclaw) echo with_node openclaw@2026.9.6 ;;
    # npm cannot resolve its peers, and the newest set of them crashes at boot.
    deepseek) echo with_node --legacy-peer-deps @deepseek-ai/{dsh@0.1.0-rc.8,cordis@4.0.1} \
      @deepseek-ai/cordis-plugin-{hmr@1.0.16,loader@1.0.2,include@1.0.6,timer@1.1.3,group@1.0.1} \
      @deepseek-ai/dsh-{invariants,scope,fs,atomic-write,shell,bash-local,sandbox,compaction,workflow}@0.1.0-rc.8 \
      @deepseek-ai/dsh-{code-runtime,timeout,session-telemetry,anonymous-user-id,output-retention}@0.1.0-rc.8 \
      @deepseek-ai/dsh-{session-title-llm,spill,subagent-in-process-driver}@0.1.0-rc.8 ;;
    hermes) echo from_pypi hermes-agent==0.19.0 ;;
    openhands) echo from_pypi openhands==1.16.0 ;;
    *) echo "$0: no agent is called $1" >&2 && return 2 ;;
  esac
}

if [ $# = 0 ] && ! { command -v bwrap && command -v socat; } >/dev/null; then
  # Claude Code's sandbox needs them.
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends bubblewrap socat
fi

[ $# -gt 0 ] || set -- claude-code codex gemini-cli copilot opencode node openclaw deepseek hermes openhands
for name; do
  folder=$root/$name
  steps=$(recipe "$name")
  # The stamp is written last, so an install that was cut short, or of another version, starts again.
  [ "$(cat "$folder/.installed" 2>/dev/null)" != "$steps" ] || continue
  echo "Installing $name"
  rm -rf "$folder"
  $steps
  echo "$steps" >"$folder/.installed"
done
