#!/bin/sh
# drainit fills in the variables itself, so the same text works as DRAINIT_PRE_STOP in an image with no shell.
# shellcheck disable=SC2016
hook='PUT http://$CONSUL_HTTP_ADDR/v1/agent/service/deregister/$SERVICE_ID -H "X-Consul-Token: $CONSUL_HTTP_TOKEN"'
exec drainit --pre-stop "$hook" --delay 1s --port "$PORT" -- "$@"
