#!/bin/sh
# Installs hctx for this user, with uv and Python if they are missing, and runs `hctx setup`.
#
#   install.sh [SOURCE] [options for hctx setup]
#
# SOURCE is a checkout, a wheel or a git URL. Without one, it is the checkout that holds this script.
set -eu

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

case ${1:--} in
    -h | --help) sed -n '2,6s/^# \{0,1\}//p' "$0" && exit ;;
    -*) origin=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd) ;;
    *) origin=$1 && shift ;;
esac
case $origin in
    git+* | *://*.whl) ;;
    *://*) origin="git+$origin" ;;
    *)
        if [ -f "$origin" ] || [ -f "$origin/pyproject.toml" ]; then
            # A bare name would be looked up on PyPI, where this project is not.
            case $origin in /*) ;; *) origin="$PWD/$origin" ;; esac
        else
            case $origin in
                *@*:*) origin="git+ssh://${origin%%:*}/${origin#*:}" ;;
                *) fail "$origin is not a checkout, a wheel or a git URL" ;;
            esac
        fi
        ;;
esac

own_path=$PATH
PATH="$PATH:$HOME/.local/bin"
if ! command -v uv >/dev/null; then
    echo "Installing uv into ~/.local/bin"
    scratch=$(mktemp -d)
    mkdir -p "$HOME/.local/bin"
    # pip first: it follows the user's mirror, where uv's own site may be out of reach.
    if python3 -m pip install --quiet --target "$scratch" uv 2>/dev/null; then
        mv "$scratch/bin/uv" "$HOME/.local/bin/uv"
    elif curl -fsSL https://astral.sh/uv/install.sh -o "$scratch/uv.sh"; then
        UV_INSTALL_DIR="$HOME/.local/bin" UV_NO_MODIFY_PATH=1 sh "$scratch/uv.sh"
    fi
    rm -rf "$scratch"
    command -v uv >/dev/null || fail "could not get uv by pip or curl. Install uv, and run this again"
fi
uv=$(command -v uv)

# uv fetches a Python only if it finds none that is new enough, and it does not look behind pyenv.
for folder in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-9]*/bin; do
    PATH="$PATH:$folder"
done
echo "Installing hctx"
"$uv" tool install --quiet --force --reinstall-package hypercontext --compile-bytecode --python '>=3.12' "$origin"

PATH=$own_path
bin=$("$uv" tool dir --bin)
case ":$PATH:" in
    *":$bin:"*) ;;
    *) "$uv" tool update-shell || echo "Add $bin to your PATH." ;;
esac
exec "$bin/hctx" setup "$@"
