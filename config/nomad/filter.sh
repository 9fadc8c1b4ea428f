#!/bin/sh
# One task of filter.nomad.hcl. Nomad cannot order groups, so each shard leaves a mark beside the output,
# and the join waits for them all.
# shellcheck disable=SC2154 # Nomad sets the variables.
set -eu

set -- run "$NOMAD_META_input" --output "$NOMAD_META_output" --jobs "$CORES"
while IFS= read -r word || [ -n "$word" ]; do
    word=$(printf %s "$word" | tr -d '\r')
    [ -z "$word" ] || set -- "$@" "$word"
done <"$NOMAD_TASK_DIR/arguments"
marks=$(dirname "$NOMAD_META_output")/.$(basename "$NOMAD_JOB_ID")
mkdir -p "$marks"

if [ "$NOMAD_GROUP_NAME" = shard ]; then
    # A shard that fails is marked too: the join then does its share, or reports the cause.
    status=0
    "$PROGRAM" "$@" --shard "$NOMAD_ALLOC_INDEX/$SHARDS" || status=$?
    [ "$status" -gt 2 ] || touch "$marks/$NOMAD_ALLOC_INDEX"
    exit "$status"
fi

while [ "$(find "$marks" -type f | wc -l)" -lt "$SHARDS" ]; do
    sleep 1
done
"$PROGRAM" "$@"
rm -r "$marks"
