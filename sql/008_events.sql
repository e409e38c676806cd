alter table registry
  -- The row's lock puts events' commits in the order of their ids, as it does for `update_seq`.
  add last_event bigint not null default 0,
  add last_expired_event bigint not null default 0,
  add events_began timestamptz not null default now();

-- What has been announced. A row that is older than events has null, and its state is no news.
alter table documents add silent boolean, add weak_battery boolean not null default false;
alter table gateways add online boolean;
alter table gateways alter online set default false;

create table hooks (
  id integer generated always as identity primary key,
  url text not null,
  types text[] not null,
  format text not null,
  -- Not a hash, since signing needs it.
  secret bytea not null,
  created_at timestamptz not null default now(),
  -- The server that delivers for it. Another takes over once the time has passed.
  holder uuid,
  held_until timestamptz not null default '-infinity',
  paused_until timestamptz not null default '-infinity',
  -- True once the receiver has answered 410.
  gone boolean not null default false,
  delivered_at timestamptz,
  -- Attempts that have failed since then.
  failing bigint not null default 0,
  -- Events that expired before they could be delivered.
  dropped bigint not null default 0,
  -- The last few, as JSON.
  failures text not null default '[]'
) with (fillfactor = 50);

-- What hooks have yet to deliver. It has no foreign keys, so that deleting a hook can neither delay
-- nor fail a write. A row whose hook or event is gone is passed over, and expires.
create table deliveries (
  event bigint,
  -- Set once the receiver has refused it so often that the rest go first.
  postponed_until timestamptz not null default '-infinity',
  hook integer,
  refusals integer not null default 0,
  primary key (event, hook)
);
create index on deliveries (hook, postponed_until, event);

create table events (
  -- Never less than the microsecond of its writing, so that none is used again after a restore.
  id bigint primary key,
  at timestamptz not null,
  -- The start of the stay that a zone's event tells of. Erasing that erases the event.
  stay timestamptz,
  beacon bytea,
  type text not null,
  data text not null,
  foreign key (beacon, stay) references stays on update cascade on delete cascade deferrable
);
create index on events (beacon, stay);
