// A client is used with routes and mappings, so one import brings all three modules.
@_exported public import RestRouting
