#!/bin/sh
# Holds a connection to port 8080 until a second after the readiness check has failed. It reports on descriptor 4.
if [ $# = 0 ]; then
    until /drainit --probe --ready 8081 2>/dev/null; do /bin/sleep 0.1; done
    exec /bin/nc 127.0.0.1 8080 -e /client connected
fi
echo ready >&4
while /drainit --probe --ready 8081 2>/dev/null; do /bin/sleep 0.1; done
echo not ready >&4
/bin/sleep 1
echo still connected >&4
