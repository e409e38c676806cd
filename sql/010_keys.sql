alter table keys
  -- The ids of the venues in which a `submit` key may edit.
  add edits text[] not null default '{}',
  -- Whether its sightings of unregistered beacons are rejected.
  add known_only boolean not null default false,
  add expires_at timestamptz,
  -- Each server writes this at most once a minute.
  add last_used_at timestamptz;
