# Sourced by the other scripts, which set $root. Makes .venv match the lock file.

find_uv() {
    if command -v uv >/dev/null 2>&1; then
        uv=uv
        return
    fi
    uv="$root/.tools/uv/bin/uv"
    [ -x "$uv" ] && return
    echo "Installing uv into .tools (once)" >&2
    if python3 -m pip --version >/dev/null 2>&1; then
        python3 -m pip install --quiet --upgrade --target "$root/.tools/uv" uv >&2
    else
        python3 -m venv "$root/.tools/uv" >&2 && "$root/.tools/uv/bin/pip" install --quiet uv >&2
    fi
}

# The default python3 may be too old while a newer one hides behind pyenv. With none, uv fetches one.
find_python() {
    pyenv_root=$(pyenv root 2>/dev/null || echo "${PYENV_ROOT:-${HOME:-}/.pyenv}")
    for candidate in "$root/.venv/bin/python" python3 python3.13 python3.12 python3.14 \
        "$pyenv_root"/versions/3.1[2-9]*/bin/python3; do
        "$candidate" -I -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)' \
            2>/dev/null && return
    done
    echo 3.13
}

# prepare NAME [uv sync options]: does nothing while the lock file and the folder are those of NAME's last run.
prepare() {
    stamp="$root/.venv/.ready-$1"
    shift
    wanted="$root $(cat "$root/uv.lock" "$root/pyproject.toml" | cksum)"
    [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$wanted" ] && return
    find_uv
    echo "Setting up .venv (once)" >&2
    UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --quiet --frozen --inexact --compile-bytecode \
        --project "$root" --python "$(find_python)" "$@" >&2
    echo "$wanted" >"$stamp"
}
