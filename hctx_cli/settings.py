"""The config as commands read it: with its warnings shown."""

import click

from hctx_core import HctxError, home
from hctx_core.config import Config, load_config


def settings() -> Config:
    config = load_config()
    for warning in config.warnings:
        click.echo(f"Warning: {home.config_file()}: {warning}", err=True)
    return config


def settings_or_defaults() -> Config:
    """For a command that must work although the file is faulty. It shows no warnings."""
    try:
        return load_config()
    except HctxError:
        return Config()
