-- A catalog is something other than documents that every server holds in memory, such as the keys.
-- Writing one changes its version here, and the one in `registry`, which servers ask for anyway.
create table catalogs (
  name text primary key,
  version uuid not null default gen_random_uuid()
);
alter table registry rename keys_version to catalogs_version;
