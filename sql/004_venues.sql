create table venues (
  id text collate "C" primary key,
  name text not null,
  -- The origin of its metres, if it has one.
  longitude double precision,
  latitude double precision,
  rotation double precision
);

create table floors (
  venue text collate "C" references venues on delete cascade deferrable,
  floor text collate "C",
  ordinal integer not null,
  -- Longitude and latitude of each of the plan's corners, clockwise from its top left.
  corners double precision[],
  -- True while the corners give only a scale.
  provisional boolean not null,
  plan_type text,
  plan_width double precision,
  plan_height double precision,
  plan_tag text,
  plan bytea,
  zones_tag text,
  -- A GeoJSON FeatureCollection.
  zones text,
  primary key (venue, floor)
);

alter table documents
  -- Where sightings show it to be.
  add heard_venue text,
  add heard_floor text,
  add zone text;

alter table sightings
  add venue text,
  add floor text,
  -- Whether its position was given in the venue's metres.
  add in_meters boolean not null default false;
create index on sightings (venue, floor) where venue is not null;
