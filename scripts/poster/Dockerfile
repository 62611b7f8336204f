# Untried: this image has never been built. From the project's root: docker build -f scripts/poster/Dockerfile -t poster .
FROM python:3.13-slim
RUN apt-get update && apt-get install --yes --no-install-recommends git openssh-client && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml requirements.lock README.md /source/
COPY schemas /source/schemas
COPY scripts /source/scripts
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[poster,articles]"
# Any user may run it, as the owner of the mounted store must.
RUN install -d -m 1777 /home/poster
ENV HOME=/home/poster
USER 1000
WORKDIR /store
ENTRYPOINT ["python", "-m", "poster"]
