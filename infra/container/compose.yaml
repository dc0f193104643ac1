# The service, on a volume or on DynamoDB and S3. docs/guides/deploy.md says how to run it.
name: unregret

services:
  unregret:
    build:
      context: ../..
      dockerfile: infra/container/Dockerfile
    image: localhost/unregret
    pull_policy: build
    restart: unless-stopped
    stop_grace_period: 30s
    # Plain HTTP, so only this machine can reach it. Put a TLS proxy in front.
    ports: ["127.0.0.1:${UNREGRET_PORT:-8787}:8787"]
    # Holds the embedded stores. It stays empty once the variables below name DynamoDB and S3.
    volumes: ["data:/data"]
    read_only: true
    tmpfs: ["/tmp"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges"]
    environment:
      UNREGRET_SECRET: "${UNREGRET_SECRET:?make one with openssl rand -hex 32, and keep a copy}"
      UNREGRET_OPERATOR_SECRET: "${UNREGRET_OPERATOR_SECRET:?make one with openssl rand -hex 32}"
      UNREGRET_PUBLIC_URL: "${UNREGRET_PUBLIC_URL:-http://127.0.0.1:${UNREGRET_PORT:-8787}}"
      UNREGRET_OLD_SECRET:
      UNREGRET_RATE_LIMIT:
      UNREGRET_SWEEP_HOURS:
      UNREGRET_DYNAMODB_TABLE:
      UNREGRET_DYNAMODB_REGION:
      UNREGRET_DYNAMODB_ENDPOINT:
      UNREGRET_DYNAMODB_ACCESS_KEY_ID:
      UNREGRET_DYNAMODB_SECRET_ACCESS_KEY:
      UNREGRET_S3_BUCKET:
      UNREGRET_S3_REGION:
      UNREGRET_S3_ENDPOINT:
      UNREGRET_S3_ACCESS_KEY_ID:
      UNREGRET_S3_SECRET_ACCESS_KEY:
      UNREGRET_MODEL_API:
      UNREGRET_MODEL_URL:
      UNREGRET_MODEL_NAME:
      UNREGRET_MODEL_KEY:
      UNREGRET_MODEL_PRICES:
      UNREGRET_MODEL_DAILY_TOKENS:
      UNREGRET_MODEL_PRIVATE_HOSTS:

volumes:
  data:
