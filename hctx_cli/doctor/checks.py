"""The checks, in order. One that fails is a finding, and the rest still run."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from hctx_cli.doctor import clients, proxy, storage, tools
from hctx_cli.doctor.findings import Finding, problem
from hctx_cli.settings import settings_or_defaults
from hctx_core import HctxError
from hctx_core.causes import cause_of
from hctx_core.clients import CLIENTS
from hctx_core.config import Config
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.masking import masked

type Check = Callable[[Config], Iterable[Finding]]

_CHECKS: dict[str, Check] = {
    "config": storage.config_file,
    "index": storage.index,
    "disk": storage.disk,
    "port": proxy.port,
    "request": proxy.request,
    "service": proxy.login_service,
    "CA": proxy.certificate_authority,
    "runtimes": tools.runtimes,
    "sandbox": tools.confinement,
    "setup": clients.overview,
    **{client.id: partial(clients.client_files, client) for client in CLIENTS},
    "folding": storage.recent_requests,
}


def examine() -> list[Finding]:
    config = settings_or_defaults()  # the first check reports a fault in the file
    return [
        finding._replace(check=name, detail=masked(finding.detail))
        for name, check in _CHECKS.items()
        for finding in _findings(check, config)
    ]


def _findings(check: Check, config: Config) -> Iterator[Finding]:
    try:
        yield from check(config)
    except (HctxError, OSError, *INDEX_ERRORS) as error:
        yield problem(cause_of(error), "mend that, and run `hctx doctor` again")
