"""The operator's settings, read from `SYNTHGATE_*` environment variables."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from synthgate.engine.tables.source import Limits


class Settings(BaseSettings):
    """Each is described in docs/deployment.md."""

    model_config = SettingsConfigDict(
        env_prefix="SYNTHGATE_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )

    data_dir: Path = Path("synthgate-data")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    bootstrap_key: SecretStr | None = None
    master_key: SecretStr | None = None

    s3_bucket: str | None = None
    s3_endpoint: str | None = Field(default=None, pattern=r"^https?://[!-~]+$")
    s3_region: str = "us-east-1"
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    s3_instance_credentials: bool = False

    limits: Limits = Limits()
    retention_days: PositiveFloat | None = None
    webhook_hosts: str = ""
    trusted_proxies: str | None = None

    # These are described in docs/governance.md.
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_audience: str | None = None
    approvers_sign_in: bool = False
    requests_per_minute: PositiveInt = 30_000
    certificate_days: float = Field(default=365, gt=0, le=36500)
    epsilon_budget: float = Field(default=10, ge=0, allow_inf_nan=False)

    worker_slots: PositiveInt = 1
    job_threads: PositiveInt | None = None
    job_seconds: PositiveFloat = 6 * 3600
    job_memory_mb: PositiveInt | None = None
    lease_seconds: PositiveFloat = 20

    log_level: Literal["debug", "info", "warning", "error"] = "info"


def misspelt_settings() -> dict[str, str]:
    """Variables that nothing reads, each with the setting that it may have been meant for."""
    given = {n.upper().partition("__")[0] for n in os.environ if n.upper().startswith("SYNTHGATE_")}
    known = [name.upper() for name in Settings.model_fields]
    return {
        name: f"SYNTHGATE_{meant}"
        for name in given
        for meant in get_close_matches(name.removeprefix("SYNTHGATE_"), known, 1, 0.85)
        if name != f"SYNTHGATE_{meant}"
    }
