-- One row. Its lock puts commits in the order of their sequence numbers, which a plain sequence
-- would not do, so a reader that resumes from a number misses nothing.
create table registry (
  singleton boolean primary key default true check (singleton),
  id uuid not null default gen_random_uuid(),
  update_seq bigint not null default 0,
  doc_count bigint not null default 0,
  deleted_count bigint not null default 0,
  -- Sequence numbers repeat after a restore; an epoch and a number together never do.
  epoch uuid not null default gen_random_uuid(),
  -- The run of PostgreSQL and the copy of this table in which the epoch began.
  origin text not null default '',
  keys_version uuid not null default gen_random_uuid()
);
insert into registry default values;

create table past_epochs (
  epoch uuid primary key,
  last_seq bigint not null
);

-- Takes `changes` sequence numbers and returns the last. Every way of restoring a database either
-- restarts PostgreSQL or rewrites the table, so the first write after one begins a new epoch.
create function advance_update_seq(changes bigint, live bigint, deleted bigint) returns bigint
language plpgsql as $$
declare
  here text := extract(epoch from pg_postmaster_start_time()) || '/' || pg_relation_filenode('registry');
  state registry;
begin
  update registry
    set update_seq = update_seq + changes, doc_count = doc_count + live,
      deleted_count = deleted_count + deleted
    returning * into strict state;
  if state.origin <> here then
    insert into past_epochs values (state.epoch, state.update_seq - changes)
      on conflict (epoch) do update set last_seq = least(past_epochs.last_seq, excluded.last_seq);
    update registry set epoch = gen_random_uuid(), origin = here;
  end if;
  return state.update_seq;
end $$;

-- Beacons and plain documents. A row is never removed: a deleted document has no body.
create table documents (
  seq bigint not null unique,
  -- The last change that the spatial query could see.
  spatial_seq bigint not null,
  -- From here to heard_name: what sightings show, which advances seq but never rev.
  longitude double precision,
  latitude double precision,
  accuracy double precision,
  sightings bigint not null,
  first_seen timestamptz,
  last_seen timestamptz,
  battery_seen timestamptz,
  battery smallint,
  moved boolean not null,
  shared boolean not null,
  heard_name text,
  has_photo boolean not null,
  -- False while only sightings have touched it.
  authored boolean not null,
  id text collate "C" primary key,
  rev text not null,
  -- Text, since jsonb reorders keys and refuses \u0000.
  body text
);

create table revisions (
  id text collate "C",
  generation bigint,
  rev text not null,
  body text not null,
  primary key (id, generation)
);

create table keys (
  id integer generated always as identity primary key,
  name text not null,
  role text not null check (role in ('read', 'submit', 'admin')),
  hash bytea not null unique,
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);

-- In the tables below, `beacon` is the 20 bytes of UUID, major and minor. Sightings are never
-- joined to another table, so that Citus can shard them by it.
-- Key 0 is the one given in BEACON_ADMIN_KEY.

create table sightings (
  observed_at timestamptz not null,
  -- A hash of the content, by which a repeat is recognised.
  digest bigint not null,
  longitude double precision not null,
  latitude double precision not null,
  accuracy double precision,
  mac bigint,
  key_id integer not null,
  rssi smallint,
  tx_power smallint,
  battery smallint,
  -- True if observed_at is a guess, which the digest then leaves out.
  untimed boolean not null default false,
  beacon bytea not null,
  name text,
  primary key (beacon, observed_at, digest)
);
create unique index on sightings (beacon, digest) where untimed;

-- The estimator's bounded state, so that a new sighting never rereads the old ones.
create table evidence (
  beacon bytea primary key,
  -- The newest sighting that was pruned. One as old as this can no longer be told from a repeat.
  pruned_through timestamptz,
  state bytea not null
) with (fillfactor = 70);

-- What each key has sent, so that erasing it is exact even after pruning.
create table contributions (
  sightings bigint not null,
  first_seen timestamptz not null,
  last_seen timestamptz not null,
  key_id integer,
  beacon bytea,
  primary key (beacon, key_id)
) with (fillfactor = 80);
create index on contributions (key_id);

create table photos (
  beacon bytea primary key,
  content bytea not null
);
