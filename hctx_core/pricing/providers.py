"""What depends on where a request goes, rather than on the model that it names."""

from functools import lru_cache
from typing import Literal, NamedTuple

from hctx_core.clients.hosts import is_within
from hctx_core.pricing.models import is_claude, plain_name


class Provider(NamedTuple):
    hosts: tuple[str, ...] = ()  # each with its subdomains
    path: str = ""  # how the path starts
    # A plan has a fixed price, so no money is shown. This is what its quota counts.
    plan: Literal["", "tokens", "requests"] = ""
    # For a host that answers to Claude's names with its own models: a name's start, and the model behind it.
    in_place_of_claude: tuple[tuple[str, str], ...] | None = None
    # The start of a model's name, and the documented lifetime of its cache in seconds, if none is asked for.
    cache_lifetimes: tuple[tuple[str, int], ...] = ()

    @property
    def counts_requests(self) -> bool:
        """On such a plan a fold saves nothing, and each recall costs a request."""
        return self.plan == "requests"

    def model_behind(self, name: str) -> str:
        """The model that answers to a name; empty if we cannot tell."""
        if self.in_place_of_claude is None or not is_claude(name):
            return name
        plain = plain_name(name)
        return next((model for start, model in self.in_place_of_claude if plain.startswith(start)), "")

    def cache_lifetime(self, model: str) -> int:
        """0 where none is known."""
        return next(
            (seconds for start, seconds in self.cache_lifetimes if plain_name(model).startswith(start)), 0
        )


def _without_claude(*hosts: str) -> Provider:
    return Provider(hosts, in_place_of_claude=())


_GLM = _without_claude("open.bigmodel.cn", "api.z.ai")
_ALIBABA = _without_claude(
    "dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com", "maas.aliyuncs.com"
)._replace(cache_lifetimes=(("qwen4", 3600),))
_VOLCENGINE = _without_claude("ark.cn-beijing.volces.com")
_TENCENT = _without_claude("api.lkeap.cloud.tencent.com", "tokenhub.tencentmaas.com")
_STEPFUN = _without_claude("api.stepfun.com", "api.stepfun.ai")

# The first match is used, so a plan must come before the plain entry for its host.
PROVIDERS = (
    Provider(("githubcopilot.com",), plan="requests"),
    Provider(
        ("api.deepseek.com",),
        in_place_of_claude=(("claude-opus", "deepseek-v4-pro"), ("claude", "deepseek-v4-flash")),
    ),
    _GLM._replace(path="/api/coding/", plan="tokens"),
    _GLM,
    _ALIBABA._replace(
        hosts=("coding.dashscope.aliyuncs.com", "coding-intl.dashscope.aliyuncs.com"), plan="requests"
    ),
    _ALIBABA._replace(
        hosts=("token-plan.cn-beijing.maas.aliyuncs.com", "token-plan.ap-southeast-1.maas.aliyuncs.com"),
        plan="tokens",
    ),
    _ALIBABA,
    _VOLCENGINE._replace(path="/api/coding/", plan="requests"),
    _VOLCENGINE,
    _TENCENT._replace(path="/coding/", plan="requests"),
    _TENCENT._replace(path="/plan/", plan="tokens"),
    _TENCENT,
    _STEPFUN._replace(path="/step_plan/", plan="tokens"),
    _STEPFUN,
    _without_claude("api.kimi.com")._replace(plan="tokens"),
    _without_claude("api.moonshot.cn", "api.moonshot.ai")._replace(cache_lifetimes=(("kimi-k3", 300),)),
    _without_claude("api.xiaomimimo.com"),
    _without_claude("xiaomimimo.com")._replace(plan="tokens"),  # its other hosts are `token-plan-REGION`
    _without_claude("api.minimax.io", "api.minimaxi.com"),
)


@lru_cache(maxsize=64)
def provider_at(origin: str, path: str = "") -> Provider:
    """`origin` is the scheme and host. Of one that is not listed we assume nothing."""
    host = origin.partition("://")[2]
    fitting = (each for each in PROVIDERS if is_within(host, each.hosts) and path.startswith(each.path))
    return next(fitting, Provider())
