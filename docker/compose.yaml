# Put PHOSPHORD_TOKEN=... and any other settings into docker/.env, then:
#   docker compose -f docker/compose.yaml up -d
name: phosphord

services:
  phosphord:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: phosphord
    pull_policy: build
    restart: unless-stopped
    env_file: .env
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - state:/var/lib/phosphord
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    logging:
      driver: local # which rotates the log

volumes:
  state:
