"""Hosts that serve model APIs and nothing else. Each entry includes its subdomains."""

from collections.abc import Iterable

MODEL_HOSTS = (
    # International
    "api.anthropic.com",
    "api.openai.com",
    "openai.azure.com",
    "services.ai.azure.com",
    "generativelanguage.googleapis.com",
    "aiplatform.googleapis.com",
    "api.x.ai",
    "api.mistral.ai",
    "api.groq.com",
    "api.cerebras.ai",
    "api.together.xyz",
    "api.fireworks.ai",
    "api.deepinfra.com",
    "integrate.api.nvidia.com",
    "router.huggingface.co",
    "ai-gateway.vercel.sh",
    "gateway.ai.cloudflare.com",
    # China, with the same providers' hosts abroad
    "api.deepseek.com",
    "open.bigmodel.cn",
    "api.z.ai",
    "api.moonshot.cn",
    "api.moonshot.ai",
    "api.kimi.com",
    "dashscope.aliyuncs.com",
    "dashscope-intl.aliyuncs.com",
    "dashscope-us.aliyuncs.com",
    "maas.aliyuncs.com",
    "api-inference.modelscope.cn",
    "api.minimax.io",
    "api.minimaxi.com",
    "ark.cn-beijing.volces.com",
    "api.siliconflow.cn",
    "api.siliconflow.com",
    "api.hunyuan.cloud.tencent.com",
    "api.lkeap.cloud.tencent.com",
    "qianfan.baidubce.com",
    "api.stepfun.com",
    "api.xiaomimimo.com",
    "apis.iflow.cn",
)

# These serve a web site too, so they are decrypted only for a launched client, never for a browser.
SHARED_HOSTS = ("openrouter.ai", "opencode.ai", "githubcopilot.com", "portal.qwen.ai", "aihubmix.com")
ANY_PROVIDER = (*MODEL_HOSTS, *SHARED_HOSTS)


def is_within(host: str, domains: Iterable[str]) -> bool:
    """The rule of X.509 name constraints: a domain stands for itself and all below it."""
    name = f".{host.lower()}"
    return any(name.endswith(f".{domain.lower()}") for domain in domains)


def is_domain(host: str) -> bool:
    """Whether a certificate may be issued for it: not an address, and not a whole top-level domain."""
    labels = host.split(".")
    plain = all(label.replace("-", "").isalnum() for label in labels)
    return host.isascii() and plain and len(labels) > 1 and not labels[-1].isdigit()
