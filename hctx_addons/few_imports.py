"""Import this before mitmproxy, to load only those of its addons that we use.

The package `mitmproxy.addons` imports all of them, and Flask and an LDAP client with them. That takes
13 MB. It does nothing else, so it is registered here without being run.
"""

import sys
from importlib.util import find_spec, module_from_spec

if spec := find_spec("mitmproxy.addons"):
    sys.modules.setdefault(spec.name, module_from_spec(spec))
