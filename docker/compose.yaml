# PHOSPHORD_TOKEN=... docker compose -f docker/compose.yaml up -d
name: phosphord

services:
  phosphord:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: phosphord
    pull_policy: build
    restart: unless-stopped
    environment:
      PHOSPHORD_TOKEN: ${PHOSPHORD_TOKEN:?set it to the secret that clients must send}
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
