import sys

from hctx_addons.server import serve
from hctx_core import HctxError

try:
    serve(foreground=False)
except HctxError as error:
    sys.exit(f"Error: {error}")
