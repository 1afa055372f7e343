"""SeaweedFS as a real S3-compatible server, on loopback only."""

import json
import shutil
import signal

import httpx

from tests.needs import need
from tests.service.servers import Daemon, free_port

ACCESS_KEY, SECRET_KEY = "synthgate-tests", "a-secret-for-loopback-only"


class S3(Daemon):
    stop_signal = signal.SIGKILL  # it takes many seconds to stop politely

    def __init__(self):
        need(shutil.which("weed"), "SeaweedFS's `weed` is not on the PATH")
        super().__init__()
        self.ports = {part: free_port() for part in ("master", "volume", "filer")}
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.settings = {
            "s3_bucket": "synthgate",
            "s3_endpoint": f"http://127.0.0.1:{self.port}",
            "s3_access_key_id": ACCESS_KEY,
            "s3_secret_access_key": SECRET_KEY,
        }

    def command(self):
        ports = [
            f"-{part}.port{kind}={number}"
            for part, port in (self.ports | {"s3": self.port}).items()
            for kind, number in (("", port), (".grpc", free_port()))
        ]
        return [
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=20"),
            *("-master.raftHashicorp", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"),
            *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"),
        ]

    def answers(self):
        """Ready once a file can be put in the bucket's folder, which also makes the bucket."""
        url = f"http://127.0.0.1:{self.ports['filer']}/buckets/synthgate/ready"
        try:
            with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
                client.get(self.settings["s3_endpoint"])
                return client.put(url, content=b"." * 4096).is_success and client.delete(url)
        except httpx.TransportError:
            return False

    def unfinished_uploads(self):
        url = f"http://127.0.0.1:{self.ports['filer']}/buckets/synthgate/.uploads/"
        listing = httpx.get(url, headers={"Accept": "application/json"}, trust_env=False)
        return listing.json()["Entries"] or []
