-- Work that is too long for one transaction. Each step commits together with its row here.
create table jobs (
  id integer generated always as identity primary key,
  kind text not null,
  -- What it applies to. Null is no limit.
  key_id integer,
  beacon bytea,
  period_start timestamptz,
  period_end timestamptz,
  removed bigint not null default 0,
  stays bigint not null default 0,
  reread bigint not null default 0,
  beacons_done bigint not null default 0,
  beacons bigint,
  -- Where its next step begins, as JSON.
  bookmark text,
  -- The beacon that an erasure is partway through.
  at_beacon bytea,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  failed_at timestamptz,
  finished_at timestamptz
) with (fillfactor = 50);
create index on jobs (id) where finished_at is null;

-- Sightings that no read shows any more, and that a job has yet to remove.
create table leftovers (
  job integer references jobs deferrable,
  -- As `sightings` has it, with its life.
  beacon bytea,
  -- Only those up to this time. Null for all.
  afresh_at timestamptz,
  primary key (job, beacon)
);

alter table evidence
  -- Raised when a deletion leaves sightings behind. From 1 on, its four bytes follow the beacon's
  -- twenty in `sightings`, so that a beacon made again under the id never meets the old ones.
  add life integer not null default 0,
  -- Its observations were started afresh then, and no earlier sighting counts.
  add afresh_at timestamptz;

-- No sighting from before this time is in the row, so erasing one takes nothing from it.
alter table radio_maps add since timestamptz not null default '-infinity';
alter table heard_floors add since timestamptz not null default '-infinity';

-- An erasure walks a key's beacons in order.
drop index contributions_key_id_idx;
create index on contributions (key_id, beacon);

-- The newest deletions whose rows of `documents` have been purged.
alter table registry
  add purged_seq bigint not null default 0,
  add purged_spatial_seq bigint not null default 0;
