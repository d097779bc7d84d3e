#!/usr/bin/env bash
# Runs relproof with the action's inputs. They arrive as variables, and no shell ever evaluates them.
set -euo pipefail

arguments=("${INPUT_COMMAND:-verify}" ${INPUT_REF:+"$INPUT_REF"})
# xargs splits at white space and honours quotes, and expands nothing. An unmatched quote ends the script here.
words=$(xargs printf '%s\n' <<<"${INPUT_ARGS:-}")
if [[ -n $words ]]; then
  while IFS= read -r word; do arguments+=("$word"); done <<<"$words"
fi
report=${INPUT_REPORT:-relproof-report.json}
format=github
[[ ${arguments[0]} != audit ]] || format=text

exec relproof "${arguments[@]}" --format "$format" --output "json=$report"
