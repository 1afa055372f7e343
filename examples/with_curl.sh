#!/usr/bin/env bash
# Upload a table, wait for the verdict, and download the release if it passes.
#   SYNTHGATE_URL=... SYNTHGATE_API_KEY=... examples/with_curl.sh cohort.csv
set -euo pipefail

api() { curl -sS --fail -H "Authorization: Bearer $SYNTHGATE_API_KEY" "$SYNTHGATE_URL/v1$1" "${@:2}"; }
field() { python3 -c "import json, sys; print(json.load(sys.stdin)$1)"; }

dataset=$(api '/datasets?wait=600' -F "file=@$1" | field '["id"]')
job=$(api /jobs --json "{\"dataset_id\": \"$dataset\", \"population_size\": 500000}" | field '["id"]')
verdict=$(api "/jobs/$job?wait=600" | field '["result"]["verdict"]')

api "/jobs/$job/report.pdf" -o report.pdf
echo "$verdict"
if [ "$verdict" = pass ]; then api "/jobs/$job/synthetic" -o synthetic.csv; fi
