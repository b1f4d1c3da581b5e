#!/bin/sh
# The platform's grace period must be longer than the slowest message.
exec drainit -- start.sh
