# Postgres, Redis, the API and Celery workers. docs/deployment.md shows how to make the secrets.
name: synthgate

x-synthgate: &synthgate
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  volumes: ["files:/data"]
  environment:
    SYNTHGATE_DATA_DIR: /data
    SYNTHGATE_DATABASE_URL: postgresql://synthgate:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/synthgate
    SYNTHGATE_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    SYNTHGATE_MASTER_KEY: ${SYNTHGATE_MASTER_KEY:?set it in .env}
    SYNTHGATE_BOOTSTRAP_KEY: ${SYNTHGATE_BOOTSTRAP_KEY:?set it in .env}
    # A proxy on the host arrives from Docker's own network. The port is published on loopback only.
    SYNTHGATE_TRUSTED_PROXIES: ${SYNTHGATE_TRUSTED_PROXIES:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
  env_file:
    - path: synthgate.env # any other settings
      required: false

x-migrated: &migrated
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: synthgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, synthgate]
      interval: 3s
      retries: 20

  redis:
    image: redis:7.2
    restart: unless-stopped
    # It holds nothing that needs keeping.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 3s
      retries: 20

  migrate:
    <<: *synthgate
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: [*synthgate, *migrated]
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: [*synthgate, *migrated]
    command: [worker]
    healthcheck:
      test: [CMD, synthgate, check]
      interval: 60s
      start_period: 30s

volumes:
  database:
  files:
