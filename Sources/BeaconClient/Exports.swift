// An app needs the models, the errors and the middleware too, so one import brings them all.
@_exported public import BeaconContract
@_exported public import RestClient
