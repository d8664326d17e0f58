# The checkout saga with PostgreSQL and Apache Kafka. In this folder:
#
#   docker compose run --build --rm shop
#   docker compose down --volumes
#
# No port is published, so the password below is reachable only from these containers.
name: statewise-checkout

x-process: &process
  build:
    context: ../../../..
    dockerfile: crates/kafka/examples/kafka-checkout/Dockerfile
  environment:
    KAFKA_BROKERS: kafka:9092
    DATABASE_URL: postgres://statewise:example@postgres/statewise

x-service: &service
  <<: *process
  restart: on-failure
  depends_on:
    setup: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: statewise
      POSTGRES_PASSWORD: example
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, statewise]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.0.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 5s
      retries: 30

  setup:
    <<: *process
    command: [setup]
    depends_on:
      postgres: { condition: service_healthy }
      kafka: { condition: service_healthy }

  saga:
    <<: *service
    command: [saga]
    deploy: { replicas: 2 }

  payments:
    <<: *service
    command: [payments]

  warehouse:
    <<: *service
    command: [warehouse]

  carrier:
    <<: *service
    command: [carrier]

  shop:
    <<: *process
    command: [shop, "300"]
    depends_on: [saga, payments, warehouse, carrier]
