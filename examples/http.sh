#!/usr/bin/env bash
# Backs up a call with curl and jq alone, makes it, and undoes it. It needs UNREGRET_URL and UNREGRET_TOKEN.
set -euo pipefail

api() {
  curl --silent --show-error --fail-with-body --header @<(echo "Authorization: Bearer $UNREGRET_TOKEN") \
    "$UNREGRET_URL/v1/$1" "${@:2}"
}

# Prints a field of a step of the JSON in a file: field FILE STEP NAME.
field() { jq -ej ".steps[$2].$3" "$1"; }

# Prints a step's listing as it is now. The pins tell it where the first listing looked.
listing() { sh -c "$(field "$1" "$2" list)" < <(field "$1" "$2" pins); }

# Backs up what a command line would change, and prints the backup's id.
protect() (
  set -e
  plan=$scratch/plan
  request=$(jq -n --arg command "$1" --arg cwd "$PWD" '{call: {tool: "shell", input: {$command}, $cwd}, facts: [], listings: true}')
  while true; do
    api plans --json @- <<<"$request" >"$plan"
    [ "$(jq -r .status "$plan")" = needs-facts ] || break
    # A question that comes back without a value means "I cannot tell", and the plan then allows for the worst.
    request=$(jq --slurpfile plan "$plan" --arg root "$PWD" '.facts += [$plan[0].questions[] |
      if .kind == "workspace" then .value = {$root, protect: []} else . end]' <<<"$request")
  done
  jq -e 'all(.gaps[]; .blocking | not)' "$plan" >/dev/null || { jq -r '.gaps[].message' "$plan" >&2 && exit 1; }

  for step in $(jq '.steps | keys[]' "$plan"); do
    sh -c "$(field "$plan" "$step" list)" </dev/null >"$scratch/listing"
    # Such a line names state that is left out.
    if [ "$(jq ".steps[$step].precaution" "$plan")" != true ] && grep -E '^!(excluded|unreadable):' "$scratch/listing" >&2; then exit 1; fi
    # With pipefail, a command that fails ends the script before the commit, so its output is never a backup.
    part=$(sh -c "$(field "$plan" "$step" command)" <"$scratch/listing" | api plain/parts --request POST --upload-file -)
    jq --argjson part "$part" --rawfile listing "$scratch/listing" ".steps[$step] += {receipts: [\$part.receipt], \$listing}" \
      "$plan" >"$plan.new"
    mv "$plan.new" "$plan"
  done
  jq --argjson request "$request" '{call: $request.call, steps, gaps}' "$plan" | api plain/backups --json @- | jq -r .id
)

# Records what the call changed, by which undo tells that from later work.
record_after() {
  api "plain/backups/$1" >"$scratch/backup"
  for step in $(jq '.steps | keys[]' "$scratch/backup"); do
    if listing "$scratch/backup" "$step" >"$scratch/listing"; then jq -Rs . "$scratch/listing"; else echo null; fi
  done | jq -s '{listings: .}' | api "plain/backups/$1/after" --request PUT --json @- >/dev/null
}

# Takes the call back, and names what it leaves alone.
undo() {
  api "plain/backups/$1" >"$scratch/backup"
  for step in $(jq '.steps | keys[]' "$scratch/backup"); do
    listing "$scratch/backup" "$step" >"$scratch/listing"
    jq -Rs "{step: $step, listing: .}" "$scratch/listing" | api "plain/backups/$1/undo" --json @- >"$scratch/choice"
    jq -r '.items[] | select(.note) | "\(.status) \(.key): \(.note)"' "$scratch/choice"
    jq -e .input "$scratch/choice" >/dev/null || continue
    { jq -j .input "$scratch/choice" && api "plain/backups/$1/output?step=$step"; } |
      sh -c "$(field "$scratch/backup" "$step" revert)"
  done
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/app/uploads"
cd "$scratch/app"
head -c 3000000 /dev/urandom | tee "$scratch/expected" >uploads/photo.jpg
echo old >uploads/notes.txt

id=$(protect 'rm -r uploads')
rm -r uploads
record_after "$id"
mkdir uploads && echo later >uploads/notes.txt

api backups | jq -r '.items[] | "\(.id) \(.coverage) \(.bytes) bytes"'
undo "$id"
cmp "$scratch/expected" uploads/photo.jpg
[ "$(cat uploads/notes.txt)" = later ]
echo "Undid $id, and the later edit stays."
