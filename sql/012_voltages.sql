-- Each start looks for beacons that were judged by another limit, and need not read them all.
create index on documents (low_voltage, voltage) where voltage is not null;
