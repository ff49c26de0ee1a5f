"""What plain `hctx setup CLIENT` writes under our own home: settings to paste, and scripts to start it."""

import json
from pathlib import Path

from hctx_core import home
from hctx_core.clients import Client
from hctx_core.clients.server import mcp_servers
from hctx_core.editing.document import Document
from launchers.editors import wrapper_of
from launchers.setup.texts import rendered
from launchers.slots import filled_for


def handouts(client: Client) -> dict[Path, bytes]:
    folder, setup = home.state_folder() / "clients" / client.id, client.setup
    common = filled_for(client.id, mcp_servers())
    files = {folder / "mcp.json": f"{json.dumps(common, indent=2, ensure_ascii=False)}\n".encode()}
    if setup.server and (own := filled_for(client.id, setup.server)) != common:
        document = Document(folder / f"{client.id}{Path(setup.server_files[-1]).suffix}", b"")
        document.set((), own)
        files[document.path] = document.content()
    arguments = f"launch {client.id}" if client.recipe else "start"
    program = client.recipe.programs[0] if client.recipe else ""
    if extension := setup.extension:
        shipped = extension.program and f"{extension.id}-*/{extension.program}"
        script = rendered("editor.sh", client=program, bundled=shipped, program="")
        files[wrapper_of(client)] = script.encode(errors="surrogateescape")
    for suffix in (".sh", ".cmd"):
        script = rendered(f"start{suffix}", arguments=arguments, program=program)
        files[home.bin_folder() / f"{client.id}{suffix}"] = script.encode(errors="surrogateescape")
    return files


def write_handouts(client: Client) -> list[Path]:
    files = handouts(client)
    for path, content in files.items():
        home.write_private(path, content)
        if path.suffix == ".sh":
            path.chmod(0o700)
    return list(files)


def written_handouts(client: Client) -> list[Path]:
    return [path for path in handouts(client) if path.exists()]


def remove_handouts(client: Client) -> None:
    for path in written_handouts(client):
        path.unlink()
