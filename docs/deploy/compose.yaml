# DMMD_PASSWORD=… POSTGRES_PASSWORD=… docker compose -f docs/deploy/compose.yaml up --scale worker=2
name: dmmd

x-dmmd: &dmmd
  build: ../..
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

services:
  web:
    <<: *dmmd
    command: dmmd serve --host 0.0.0.0 --no-worker
  worker:
    <<: *dmmd
    command: dmmd worker
    healthcheck: { disable: true }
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
