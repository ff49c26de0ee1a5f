"""Ports for the servers that tests start."""

import itertools
import os
import random

from launchers.daemon import why_not_listen

# Below the ports that the system gives to connections, and in a range of this worker's own,
# so that nothing takes a port between our look at it and the start of its server.
_PER_WORKER = 200
_first = 12000 + _PER_WORKER * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
# Shuffled, or two runs side by side would try the same ports at the same time.
_ports = itertools.cycle(random.Random().sample(range(_first, _first + _PER_WORKER), _PER_WORKER))


def unused_port():
    tried = itertools.islice(_ports, _PER_WORKER)
    return next(port for port in tried if not why_not_listen("127.0.0.1", port))
