-- Every owner's edit of a document. Sightings write nothing here.
create table history (
  id bigint generated always as identity primary key,
  at timestamptz not null default now(),
  undoes bigint,
  -- How many sightings another registry had counted, if the edit took over what that observed.
  adopted bigint,
  key_id integer not null,
  -- Whether an owner had written the document, before the edit and after it.
  was_authored boolean not null,
  is_authored boolean not null,
  -- Whether it followed from a change to a venue or a plan.
  is_carried boolean not null,
  -- Whether it copied a row of another registry's export.
  is_copy boolean not null,
  document text collate "C" not null,
  -- The key's name, which outlasts the key.
  author text not null,
  batch text collate "C",
  -- That of the exported row which made the edit.
  stamp text,
  venue_before text,
  venue_after text,
  before text,
  after text
);
create index on history (document, id);
create index on history (batch, id) where batch is not null;

-- Edits that are undone as one, such as an import.
create table batches (
  -- A restore takes only sequences that are named like this.
  number bigint generated always as identity (sequence name batches_id_seq) primary key,
  at timestamptz not null default now(),
  key_id integer not null,
  id text collate "C" not null unique,
  author text not null,
  note text
);
