FROM python:3.14-slim-trixie AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/synthgate UV_PYTHON_DOWNLOADS=never
# dp, neural, genomic, secure or all; empty for none.
ARG EXTRA=all
WORKDIR /source
COPY pyproject.toml uv.lock README.md ./
RUN uv sync --frozen --no-dev --no-install-project ${EXTRA:+--extra $EXTRA}
COPY app app
COPY workers workers
COPY migrations migrations
RUN uv sync --frozen --no-dev --no-editable ${EXTRA:+--extra $EXTRA}

FROM python:3.14-slim-trixie
RUN useradd --uid 10001 --create-home synthgate && install -d -o synthgate -m 700 /data
COPY --from=build /opt/synthgate /opt/synthgate
ENV PATH=/opt/synthgate/bin:$PATH SYNTHGATE_DATA_DIR=/data NUMBA_CACHE_DIR=/home/synthgate/kernels
USER 10001
WORKDIR /home/synthgate
# Compiled now, so that no job waits for it. A worker on another kind of CPU compiles again.
RUN python -c "from synthgate.engine.warmup import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["synthgate"]
CMD ["serve", "--host", "0.0.0.0"]
