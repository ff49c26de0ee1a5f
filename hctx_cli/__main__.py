from hctx_cli.main import main

main(prog_name="hctx")
