"""The config as commands read it: with its warnings shown."""

import click

from hctx_core import home
from hctx_core.config import Config, load_config


def settings() -> Config:
    config = load_config()
    for warning in config.warnings:
        click.echo(f"Warning: {home.config_file()}: {warning}", err=True)
    return config
