# A broker, a front and two nodes. Put PHOSPHORD_TOKEN=... into docker/.env, then:
#   docker compose -f docker/compose.farm.yaml up -d --scale node=4
# Only the front has a port on the host. docs/farm.md has the rest.
name: phosphord-farm

x-daemon: &daemon
  image: phosphord
  restart: unless-stopped
  env_file: .env
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true
  logging:
    driver: local # which rotates the log

services:
  # It holds nothing that must be kept, so it needs no volume.
  broker:
    image: nats:2.9
    command: [--jetstream]
    restart: unless-stopped

  front:
    <<: *daemon
    build:
      context: ..
      dockerfile: docker/Dockerfile
    pull_policy: build
    environment:
      PHOSPHORD_FARM: nats://broker:4222
      PHOSPHORD_PUBLIC_URL: http://front:8470
      PHOSPHORD_FARM_SLOTS: "0"
      PHOSPHORD_NODE_NAME: front
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - state:/var/lib/phosphord

  # Each has a name of its container's, and its scratch in the image's anonymous volume.
  node:
    <<: *daemon
    pull_policy: never
    depends_on:
      - front
    environment:
      PHOSPHORD_FARM: nats://broker:4222
    deploy:
      replicas: 2

volumes:
  state:
