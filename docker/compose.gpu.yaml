# On a GPU host, add this: docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up -d
services:
  phosphord:
    environment:
      PHOSPHORD_BACKEND: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
