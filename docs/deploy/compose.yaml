# DMMD_PASSWORD=… POSTGRES_PASSWORD=… docker compose -f docs/deploy/compose.yaml up --scale worker=2
# With Dask, also set DMMD_SCHEDULER=tcp://scheduler:8786, and add: --profile cluster up --scale dask=8
name: dmmd

x-dmmd: &dmmd
  build: &build { context: ../.., args: { EXTRAS: "[cluster]" } }
  restart: unless-stopped
  volumes: [data:/data]
  depends_on:
    database: { condition: service_healthy }
  environment:
    DMMD_DATABASE_URL: postgresql://dmmd@database/dmmd
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    DMMD_PASSWORD: ${DMMD_PASSWORD:?}
    DMMD_PUBLIC_URL: ${DMMD_PUBLIC_URL:-http://localhost:8080/dmmd}
    DMMD_PROXIES: "1"
    DMMD_SCHEDULER: ${DMMD_SCHEDULER:-}

# Whoever reaches Dask's ports can run any code, so none is published.
x-dask: &dask
  build: *build
  profiles: [cluster]
  restart: unless-stopped
  healthcheck: { disable: true }

services:
  web:
    <<: *dmmd
    command: dmmd serve --host 0.0.0.0 --no-worker
  worker:
    <<: *dmmd
    command: dmmd worker
    healthcheck: { disable: true }
  scheduler:
    <<: *dask
    command: dask scheduler --no-dashboard
  dask:
    <<: *dask
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    volumes: [data:/data]
  database:
    image: postgres:15
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: dmmd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: pg_isready -h localhost -U dmmd
      interval: 3s
  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports: ["8080:8080"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on: [web]

volumes:
  data:
  database:
