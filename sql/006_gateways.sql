-- Servers read this table when they need it, since every batch of sightings writes to it.
create table gateways (
  longitude double precision,
  latitude double precision,
  -- The same in its venue's metres, if it was given in those.
  x double precision,
  y double precision,
  last_seen timestamptz,
  -- The time of its newest last will.
  left_at timestamptz,
  -- False while it has only appeared by itself.
  authored boolean not null default false,
  id text collate "C" primary key,
  name text,
  venue text,
  floor text
) with (fillfactor = 50);

-- A gateway's sighting keeps the position that the gateway had then, which may be none.
alter table sightings
  add gateway text,
  alter longitude drop not null,
  alter latitude drop not null;

-- The follower's bounded state, which is to a tag what evidence is to a still beacon.
create table tags (
  beacon bytea primary key,
  state bytea not null
) with (fillfactor = 50);

create table stays (
  started_at timestamptz,
  ended_at timestamptz not null,
  -- The mean of that many fixes.
  longitude double precision not null,
  latitude double precision not null,
  fixes bigint not null,
  beacon bytea,
  venue text,
  floor text,
  zone text,
  gateway text,
  -- The ids of those whose sightings made it, between spaces.
  keys text not null,
  primary key (beacon, started_at)
) with (fillfactor = 90);

-- How often a still beacon has changed its place of late.
alter table documents
  add home_longitude double precision,
  add home_latitude double precision,
  add home_seen timestamptz,
  add strays smallint not null default 0,
  add moves smallint not null default 0,
  add moved_at timestamptz;
