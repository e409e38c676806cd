// Routes are made of models and mappings, so one import brings both modules.
@_exported public import RestMapping
