-- This comes first, since its lock keeps writers out.
alter table documents drop constraint documents_seq_key;

-- Each document, by the sequence number of its last change. While `documents` had that index
-- itself, every sighting also wrote to its index of ids.
create table changes (
  seq bigint not null,
  -- Copied, so that the changes of a box or a venue pass other documents by.
  reach_west double precision,
  reach_south double precision,
  reach_east double precision,
  reach_north double precision,
  reach_from bigint,
  reach_venues text not null,
  id text collate "C" not null
);
insert into changes
  select seq, reach_west, reach_south, reach_east, reach_north, reach_from, reach_venues, id
  from documents order by seq;
alter table changes add primary key (seq);

-- An older server that is still running would leave its writes out of `changes`. They now fail.
alter function advance_update_seq rename to advance_registry;

-- A row that is rewritten within its page writes to no index.
alter table documents set (fillfactor = 70);
alter table evidence set (fillfactor = 50);

-- What one key has sent since its row of `contributions` was written, and is to be added to that.
-- So a key that goes on hearing a beacon writes one row the fewer. Null is no key.
alter table evidence
  add sender integer,
  add sent bigint,
  add first_sent timestamptz,
  add last_sent timestamptz;

-- Rows are updated by their addresses, which a write in the meantime would have changed.
create function require_all_found(updated bigint, wanted bigint) returns void
language plpgsql as $$
begin
  if updated <> wanted then
    raise serialization_failure using message = 'a row has been written since it was read';
  end if;
end $$;
