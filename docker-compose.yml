# PostgreSQL, two nodes and a proxy. Needs a file .env beside it: see docs/deploying.md.
name: countersign

x-node: &node
  build: .
  env_file: .env
  environment:
    COUNTERSIGN_PUBLIC_URL: ${COUNTERSIGN_PUBLIC_URL:?set it in .env, such as https://cases.example.org}
    COUNTERSIGN_DATABASE_URL: postgres://countersign@database/countersign
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random text}
    COUNTERSIGN_TRUSTED_PROXIES: ${SUBNET:-172.30.57.0/24}
    COUNTERSIGN_EMBEDDED__ENABLED: "false"
    COUNTERSIGN_LOG_FORMAT: json
  # The first node to start makes the instance key here, and both use it.
  volumes: [data:/data]
  depends_on:
    database: { condition: service_healthy }
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  restart: unless-stopped

services:
  node-1: *node
  node-2: *node

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to a long random text}
    volumes: [database:/var/lib/postgresql/data]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30
    restart: unless-stopped

  proxy:
    image: caddy:2
    environment:
      COUNTERSIGN_PUBLIC_URL: ${COUNTERSIGN_PUBLIC_URL:?set it in .env, such as https://cases.example.org}
      PROXY_NODES: node-1:8080 node-2:8080
      PROXY_TLS: ${PROXY_TLS:-internal}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./packaging/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on: [node-1, node-2]
    restart: unless-stopped

  model:
    profiles: [model]
    image: ollama/ollama
    volumes: [models:/root/.ollama]
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: ${SUBNET:-172.30.57.0/24}

volumes:
  certificates:
  data:
  database:
  models:
