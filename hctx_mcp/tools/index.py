"""`ctx_index` and `ctx_fetch_and_index`: make text searchable without reading it."""

import asyncio
from typing import Annotated
from urllib.parse import urlsplit

import anyio
from msgspec import Meta

from hctx_core import HctxError
from hctx_core.digest import digest
from hctx_core.index import originals
from hctx_core.original import Original
from hctx_core.sources.files import Stored
from hctx_core.sources.folders import DEFAULT_DEPTH, DEFAULT_FILES, Selection
from hctx_core.sources.pages import CACHE_SECONDS, public_name, store_page
from hctx_core.sources.paths import store_path
from hctx_core.text import to_bytes
from hctx_core.tools.arguments import Arguments
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.workspace import Workspace

_PREVIEW_CHARACTERS = 900  # shared by the pages of one call


class Index(Arguments, rename="camel"):
    content: str = ""
    path: str = ""
    source: str = ""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_depth: Annotated[int, Meta(ge=0, le=200)] = DEFAULT_DEPTH
    max_files: Annotated[int, Meta(ge=1, le=10**6)] = DEFAULT_FILES
    extensions: tuple[str, ...] = ()
    respect_gitignore: bool = True
    follow_symlinks: bool = False


class Request(Arguments):
    url: str
    source: str = ""


class Fetch(Arguments):
    url: str = ""
    requests: Annotated[tuple[Request, ...], Meta(max_length=200)] = ()
    source: str = ""
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 4
    force: bool = False
    ttl: Annotated[int, Meta(ge=0, le=10**15, description="ms")] = CACHE_SECONDS * 1000


def index(call: Index, workspace: Workspace) -> Reply:
    if bool(call.content) == bool(call.path):
        raise HctxError("Give either content or path.")
    source = call.source or call.path or "text"
    if call.content:
        original = Original(content := to_bytes(call.content), title=source)
        originals.store([original], workspace.holder(source))
        stored = Stored([original.ref], len(content))
    else:
        selection = Selection(
            call.include,
            call.exclude,
            call.extensions,
            call.max_depth,
            call.respect_gitignore,
            call.follow_symlinks,
        )
        permit = workspace.policy().check_read
        stored = store_path(
            workspace.path(call.path), workspace.holder(source), permit, selection, call.max_files
        )
    return Reply(stored.describe(source), failed=not stored.refs)


async def fetch(call: Fetch, workspace: Workspace) -> Reply:
    requests = [Request(url=call.url), *call.requests] if call.url else call.requests
    if not requests:
        raise HctxError("Give url or requests.")
    policy = workspace.policy()

    def one(request: Request) -> Reply:
        holder = workspace.holder(request.source or call.source)
        try:
            policy.check_host(urlsplit(request.url).hostname or "")  # for a cached page too
            page = store_page(request.url, holder, policy.check_host, 0 if call.force else call.ttl / 1000)
        except (HctxError, ValueError) as error:
            return Reply(f"Failed: {public_name(request.url)}: {error}", failed=True)
        preview = digest(page.text, _PREVIEW_CHARACTERS // len(requests))
        cached = "" if page.age is None else f", cached {page.age / 60:.0f} min ago"
        text = f"Indexed {page.source}: {page.ref} ({preview.describe()}{cached})\n{preview.quote()}"
        return Reply(text.rstrip(), taken=preview.size if page.age is None else 0)

    # A cancelled call starts no more downloads, and the server's end does not wait for those under way.
    limiter = anyio.CapacityLimiter(call.concurrency)
    replies = await asyncio.gather(
        *(anyio.to_thread.run_sync(one, each, abandon_on_cancel=True, limiter=limiter) for each in requests)
    )
    text = "\n".join(str(reply.content) for reply in replies)
    return Reply(text, all(reply.failed for reply in replies), sum(reply.taken for reply in replies))


CTX_INDEX = Tool(
    "ctx_index",
    "Index text, a file or a folder for ctx_search. Give content or path; source names it. include and "
    "exclude are gitignore patterns. Changed files are reindexed by themselves.",
    Index,
    index,
    "indexes",
)
CTX_FETCH_AND_INDEX = Tool(
    "ctx_fetch_and_index",
    "Fetch web pages and index them for ctx_search. Give url or several requests; returns an outline. "
    "Cached for ttl (24 h) unless force.",
    Fetch,
    fetch,
    "fetches",
)
