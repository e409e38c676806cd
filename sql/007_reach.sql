-- Where a beacon has been, so that the changes of a box or a venue list only what may have left it.
alter table documents
  -- Around every position that it has had. Null if it has had none.
  add reach_west double precision,
  add reach_south double precision,
  add reach_east double precision,
  add reach_north double precision,
  -- The ids of the venues that it has been in, each between line breaks.
  add reach_venues text not null default '',
  -- Before this sequence number it may have been anywhere. Null stands for its own.
  add reach_from bigint;
