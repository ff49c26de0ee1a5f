import sys

from hctx_addons.server import serve
from hctx_core import HctxError

try:
    serve(foreground=False, address=(sys.argv[1], int(sys.argv[2])))
except HctxError as error:
    sys.exit(f"Error: {error}")
