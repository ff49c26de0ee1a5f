"""What kind of tool a client's name stands for. Every hook loads this, so it imports nothing."""

from hctx_core import SERVER_NAME

LARGEST_WHOLE = 16 * 1024  # bytes of output that are never shrunk

SHELL, WEB, EDIT, PLAN, AGENT, MCP, OURS = "shell", "web", "edit", "plan", "agent", "mcp", "ours"

_NAMES = {
    SHELL: "bash shell powershell runshellcommand execcommand shellcommand localshell executebash "
    "runcommand runinterminal runterminalcmd executecommand exec",
    WEB: "webfetch fetch fetchurl fetchwebpage readurlcontent websearch googlewebsearch searchweb",
    EDIT: "edit multiedit write notebookedit writefile editfile replace applypatch patch create createfile "
    "strreplace strreplacefile searchreplace replacestringinfile fswrite writetofile replacefilecontent "
    "multireplacefilecontent delete deletefile",
    PLAN: "todowrite writetodos updatetodolist settodolist updateplan exitplanmode taskcreate taskupdate",
    AGENT: "agent task runsubagent invokeagent",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_OUR_TOOLS = (
    *("decompress", "compress", "search_context", "hc_search", "hc_status", "hc_doctor"),
    *("ctx_execute", "ctx_execute_file", "ctx_batch_execute", "ctx_job", "ctx_index", "ctx_fetch_and_index"),
    *("ctx_search", "ctx_stats", "ctx_insight", "ctx_purge", "ctx_upgrade", "ctx_doctor"),
)


def plain_name(tool: str) -> str:
    return tool.lower().replace("_", "").replace("-", "")


def own_tool(name: str, evidence: str = "") -> str:
    """Which of our tools a name stands for, under any client's prefix. Empty for another server's.

    Users may rename our server. Such a tool is ours if `evidence`, its description or argument, has `ctx://`.
    """
    for tool in _OUR_TOOLS if name.endswith(_OUR_TOOLS) else ():
        server = name.removesuffix(tool)
        if server == name or server[-1:] not in ("", "_", ".", ":", "/", "-"):
            continue
        if (
            server in ("", "MCP:")
            or SERVER_NAME in server.lower()
            or tool.startswith("hc_")
            or "ctx://" in evidence
        ):
            return tool
    return ""


def kind_of(tool: str) -> str:
    """Empty for reads, searches and whatever else we do not know."""
    if own_tool(tool):
        return OURS
    return MCP if tool.startswith(("mcp_", "MCP:")) else _KINDS.get(plain_name(tool), "")


def first_text(fields: object, *keys: str) -> str:
    values = map(fields.get, keys) if isinstance(fields, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), "")


def command_of(arguments: object) -> str:
    words = arguments.get("command") if isinstance(arguments, dict) else None
    if isinstance(words, list):  # such as ["bash", "-lc", "…"]
        return str(words[-1]) if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(map(str, words))
    return first_text(arguments, "command", "cmd", "CommandLine")


def subject_of(tool: str, arguments: object) -> str:
    """What a call is about, in its own words."""
    return command_of(arguments) or first_text(arguments, "url", "Url", "query") or tool
