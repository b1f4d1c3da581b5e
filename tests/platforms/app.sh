#!/bin/sh
# The core cases' app. It takes a moment to drain, and a second TERM is fatal to it.
trap 'echo got HUP' HUP
trap 'trap - TERM; echo got TERM; /bin/sleep 0.3; echo "done"; kill $sleeper; exit 7' TERM
/bin/sleep 100 &
sleeper=$!
echo ready
while [ -e /proc/$sleeper ]; do wait; done
