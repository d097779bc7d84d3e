#!/usr/bin/env bash
# Times `relproof verify` beside the floor and two other ways of looking inside an image.
#
#   benches/peers.sh 127.0.0.1:5000/app:1.4.0 /manager
#
# The registry must speak plain HTTP without a login, and the layers must be gzip. Needs crane, curl, file, hyperfine,
# igzip, jq and GNU time.
set -euo pipefail
reference=$1 program=${2#/} relproof=${RELPROOF:-target/release/relproof}
name=${reference%:*}

floor='' export=''
for digest in $(crane manifest "$reference" | jq -r '.manifests[] | select(.platform.os == "linux") | .digest'); do
  urls=$(crane manifest "$name@$digest" | jq -r --arg base "http://${name%%/*}/v2/${name#*/}" '.layers[] | "\($base)/blobs/\(.digest)"')
  floor+="curl -s ${urls//$'\n'/ } | igzip -dc >/dev/null & "
  export+="crane export $name@$digest - | tar -xO --wildcards '*$program' | file -; "
done

hyperfine --warmup 1 --runs 5 \
  --command-name relproof "$relproof verify $reference" \
  --command-name 'download and inflate only' "$floor wait" \
  --command-name 'crane export | file' "$export" \
  --command-name 'crane validate' "crane validate --remote $reference"
command time --format 'relproof peaked at %M kB' "$relproof" verify "$reference" >/dev/null
