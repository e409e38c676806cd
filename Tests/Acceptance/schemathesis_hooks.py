"""Keeps generated requests from waiting on a feed, which may rightly stay open for ever."""

import schemathesis


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.path == "/places/_changes":
        case.query = {**(case.query or {}), "timeout": 0}
        case.query.pop("heartbeat", None)
    if case.path == "/v1/changes" and "wait" in (case.query or {}):
        case.query["wait"] = 0
