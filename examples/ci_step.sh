#!/usr/bin/env bash
# A CI step that stops the pipeline unless a release made earlier in it passes.
#   examples/ci_step.sh training.csv release.csv holdout.csv
# Keep gate/report.pdf where only reviewers can read it: it describes the real data.
set -u

synthgate assess "$1" --synthetic "$2" --holdout "$3" --population-size 500000 \
    --out gate ${SYNTHGATE_URL:+--url "$SYNTHGATE_URL"}
status=$?
case $status in
    0) echo "Cleared: publish gate/synthetic.csv." ;;
    1) echo "Stopped: the release breaks the policy. See gate/report.pdf." ;;
    3) echo "Stopped: the release is not shown to be safe. See gate/report.pdf." ;;
    *) echo "Stopped: the assessment did not run." ;;
esac
exit $status
