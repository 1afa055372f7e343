"""Upload a table, wait for the verdict, and download the release if it passes.

SYNTHGATE_URL=... SYNTHGATE_API_KEY=... python examples/with_python.py cohort.csv
"""

import sys

from synthgate.client import Client

with Client() as client:
    dataset = client.upload(sys.argv[1])
    job = client.run(dataset.id, population_size=500_000)
    client.report(job.id, "report.pdf")
    print(job.verdict)
    for reason in job.result.reasons:
        print(reason.message, reason.remedy)
    if job.verdict == "pass":
        client.download(job.id, "synthetic.csv")
