import click

from hctx_cli.options import complete_client
from hctx_cli.settings import settings

_FOR_THE_CLIENT = "hctx.for_the_client"


class _Handoff(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = [*args, "--"].index("--")
        ctx.meta[_FOR_THE_CLIENT] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


@click.command("handoff", cls=_Handoff)
@click.argument("client", shell_complete=complete_client)
@click.argument("named", metavar="[CONVERSATION] [-- ARGUMENTS]", required=False)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Only print what the client would start with. Some of its references open only after a real run.",
)
@click.pass_context
def command(context: click.Context, client: str, named: str | None, dry_run: bool) -> None:
    """Launch a client on the work of an earlier conversation.

    It starts with that conversation's summaries, plan and last steps, and can open all the rest. CONVERSATION
    is the start of an id from `hctx export --list`; the default is this project's latest. The client gets
    what follows --.

    \b
    Example: hctx handoff codex
             hctx handoff claude-code 3fa9 -- --model sonnet
    """
    from hctx_cli import handoff
    from hctx_cli.saved_index import save_pending
    from hctx_core.digest.terminal import clean
    from hctx_core.index import activity
    from hctx_core.index.database import close_index
    from hctx_core.proxy.handoff import first_prompt
    from launchers.installed import find_installed, likeliest_edition
    from launchers.launch import launch, with_prompt

    def say(line: str) -> None:
        click.echo(f"hctx: {clean(line)}", err=True)

    installed = None if dry_run else find_installed(client)
    receiver = installed.client if installed else likeliest_edition(client)
    save_pending()
    conversation = handoff.latest_here() if named is None else activity.one_conversation(named)
    pieces = handoff.briefing_for(receiver.id, conversation)
    if not installed:
        click.echo(clean(handoff.text_of(pieces)), nl=False)
        return
    prompt = first_prompt(handoff.store(pieces, conversation))
    close_index()
    say(f"Handing over {conversation.id} from {handoff.client_name(conversation)}: {conversation.title}")
    arguments = with_prompt(installed.recipe, context.meta[_FOR_THE_CLIENT], prompt)
    if prompt not in arguments:
        say(f"We know no way to give {installed.client.name} a first prompt. Paste this as yours:\n{prompt}")
    context.exit(launch(installed, arguments, settings, say))
