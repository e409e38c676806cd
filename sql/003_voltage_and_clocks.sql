alter table documents
  add voltage double precision,
  add voltage_seen timestamptz,
  -- Stored, so that a row is the same on servers whose limits differ.
  add low_voltage boolean not null default false,
  -- Whether enough sightings agree on the estimate to call a surveyed beacon misplaced.
  add confirmed boolean not null default true;

alter table sightings
  add voltage double precision,
  -- Set only where observed_at lay in the future, and then counts in its place.
  add received_at timestamptz;

-- What a key's pruned sightings said, so that erasing another key can bring it back.
alter table contributions
  add name text,
  add battery smallint,
  add battery_seen timestamptz,
  add voltage double precision,
  add voltage_seen timestamptz;
