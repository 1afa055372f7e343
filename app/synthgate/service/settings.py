"""The operator's settings, read from `SYNTHGATE_*` environment variables."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from synthgate.engine.tables.source import Limits


class FromEnvironment(BaseSettings):
    """The base of every group of settings."""

    model_config = SettingsConfigDict(
        env_prefix="SYNTHGATE_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
    )


class Settings(FromEnvironment):
    """Each is described in docs/deployment.md."""

    data_dir: Path = Path("synthgate-data")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    bootstrap_key: SecretStr | None = None
    master_key: SecretStr | None = None

    s3_bucket: str | None = None
    s3_endpoint: str | None = None
    s3_region: str = "us-east-1"
    s3_access_key_id: str | None = None
    s3_secret_access_key: SecretStr | None = None
    s3_instance_credentials: bool = False

    limits: Limits = Limits()
    retention_days: PositiveFloat | None = None

    worker_slots: PositiveInt = 1
    job_threads: PositiveInt | None = None
    job_seconds: PositiveFloat = 6 * 3600
    job_memory_mb: PositiveInt | None = None
    lease_seconds: PositiveFloat = 20

    log_level: Literal["debug", "info", "warning", "error"] = "info"
