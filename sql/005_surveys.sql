-- What sightings with a venue and a floor have taught. It is kept by key, so that erasing one is
-- exact even after pruning. Whoever writes a venue's rows first locks its row here.
create table surveys (
  venue text collate "C" primary key references venues on delete cascade deferrable,
  -- Changes with anything but a frame.
  version uuid not null default gen_random_uuid(),
  -- Stretches from this number on are not kept as trials.
  cutoff bigint not null default 9223372036854775807
);

create table survey_floors (
  venue text collate "C" references surveys on delete cascade deferrable,
  floor text collate "C",
  -- Lays the floor's own metres, which the tables below count in, on the globe.
  frame double precision[] not null,
  -- Readings given in the venue's metres, less those given in degrees.
  meters_lead bigint not null,
  primary key (venue, floor)
);

create table radio_maps (
  -- A hash of the MAC address, or 0.
  address bigint,
  key_id integer,
  venue text collate "C" references surveys on delete cascade deferrable,
  beacon bytea,
  map bytea not null,
  primary key (beacon, venue, key_id, address)
) with (fillfactor = 80);
create index on radio_maps (venue, key_id);

create table survey_cells (
  cell bigint,
  readings bigint not null,
  key_id integer,
  venue text collate "C" references surveys on delete cascade deferrable,
  primary key (venue, key_id, cell)
);

-- Whole minutes of walking, without their dates, by which a venue's accuracy is measured.
create table survey_trials (
  stretch bigint not null,
  address bigint not null,
  floor bigint not null,
  x double precision not null,
  y double precision not null,
  milliseconds integer not null,
  key_id integer not null,
  rssi smallint not null,
  venue text collate "C" not null references surveys on delete cascade deferrable,
  beacon bytea not null
);
create index on survey_trials (venue, stretch);
create index on survey_trials (beacon);

-- Where each beacon has been heard, which shows its own floor. An empty name is none.
create table heard_floors (
  sightings bigint not null,
  key_id integer,
  loudest smallint not null,
  beacon bytea,
  venue text,
  floor text,
  primary key (beacon, key_id, venue, floor)
);
