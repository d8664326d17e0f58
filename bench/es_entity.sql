-- es-entity checks its queries against these tables when it is compiled.
CREATE TABLE IF NOT EXISTS parcels (
    id uuid PRIMARY KEY,
    created_at timestamptz NOT NULL,
    state varchar NOT NULL
);
CREATE TABLE IF NOT EXISTS parcel_events (
    id uuid NOT NULL REFERENCES parcels (id),
    sequence int NOT NULL,
    event_type varchar NOT NULL,
    event jsonb NOT NULL,
    context jsonb DEFAULT NULL,
    recorded_at timestamptz NOT NULL,
    UNIQUE (id, sequence)
);
