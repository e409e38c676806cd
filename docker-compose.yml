# Needs POSTGRES_PASSWORD and BEACON_ADMIN_KEY, from the environment or from .env.
services:
  db:
    # The same major version as the image's pg_dump, which cannot back up a later one.
    image: postgres:15-bookworm
    command: [postgres, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: beacon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      POSTGRES_DB: beacons
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image first runs a passing server on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=beacon, --dbname=beacons]
      interval: 2s
      start_period: 1m
    shm_size: 256m
    stop_grace_period: 1m
    restart: unless-stopped

  beacond:
    build:
      context: .
      target: runtime
    command: [serve]
    environment:
      DATABASE_URL: postgres://beacon@db:5432/beacons
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      BEACON_ADMIN_KEY: ${BEACON_ADMIN_KEY:?choose an admin key of at least 16 characters}
      BEACON_PRIVATE: ${BEACON_PRIVATE:-}
      BEACON_PUBLIC_URL: ${BEACON_PUBLIC_URL:-}
      BEACON_CORS_ORIGIN: ${BEACON_CORS_ORIGIN:-}
      BEACON_TILE_URL: ${BEACON_TILE_URL:-}
      BEACON_TILE_ATTRIBUTION: ${BEACON_TILE_ATTRIBUTION:-}
      BEACON_KEEP_SIGHTINGS: ${BEACON_KEEP_SIGHTINGS:-}
      BEACON_RATE_LIMIT: ${BEACON_RATE_LIMIT:-}
      BEACON_LOG_FORMAT: ${BEACON_LOG_FORMAT:-}
    ports:
      - ${BEACON_PUBLISH:-127.0.0.1:5984}:5984
    depends_on:
      db:
        condition: service_healthy
    stop_grace_period: 30s
    restart: unless-stopped

  # These two need MQTT_PASSWORD and BEACON_LISTEN_KEY. See docs/gateways.md.
  mosquitto:
    profiles: [gateways]
    image: eclipse-mosquitto:2
    user: mosquitto
    working_dir: /tmp
    command:
      - sh
      - -ec
      - |
        umask 077
        : "$${MQTT_PASSWORD:?choose a password for the broker}"
        rm -f passwords
        printf '%s\n' "$$MQTT_PASSWORD" "$$MQTT_PASSWORD" | mosquitto_passwd -c passwords beacon
        printf '%s\n' 'listener 1883 0.0.0.0' 'password_file passwords' \
          'max_queued_messages 100000' >mosquitto.conf
        exec mosquitto -c mosquitto.conf
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:-}
    ports:
      - ${MQTT_PUBLISH:-127.0.0.1:1883}:1883
    restart: unless-stopped

  listener:
    profiles: [gateways]
    build:
      context: .
      target: runtime
    entrypoint: [beacon]
    command: [listen]
    environment:
      BEACON_URL: http://beacond:5984
      BEACON_KEY: ${BEACON_LISTEN_KEY:-}
      BEACON_MQTT_URL: mqtt://mosquitto:1883
      BEACON_MQTT_USERNAME: beacon
      BEACON_MQTT_PASSWORD: ${MQTT_PASSWORD:-}
      BEACON_MQTT_TOPICS: ${BEACON_MQTT_TOPICS:-}
    volumes:
      - outbox:/home/beacond
    healthcheck:
      disable: true
    restart: unless-stopped

  integration:
    profiles: [test]
    build:
      context: .
      target: build
    command: [beacon-integration]
    environment:
      BEACON_URL: http://beacond:5984
      BEACON_KEY: ${BEACON_ADMIN_KEY:?choose an admin key of at least 16 characters}
    depends_on:
      beacond:
        condition: service_healthy

volumes:
  data:
  outbox:
