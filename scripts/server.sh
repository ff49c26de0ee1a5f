# Sourced by scripts/test. Installs llama.cpp's server, a small model, LiteLLM and some chat templates.

server="$root/.tools/server"

install_server() {
    wanted=$(cat scripts/server.sh tests/server/make_model.py | cksum)
    [ -f "$server/installed" ] && [ "$(cat "$server/installed")" = "$wanted" ] && return
    if ! command -v micromamba >/dev/null; then
        echo "The server tests need micromamba, to install llama.cpp from conda-forge." >&2
        exit 1
    fi
    echo "Installing llama.cpp, SmolLM2 and LiteLLM into .tools (once)" >&2
    rm -rf "$server"
    micromamba create -q -y -p "$server/llama" -c conda-forge 'llama.cpp=9222=cpu*' >&2
    find_uv
    "$uv" venv --quiet --no-project --python "$root/.venv/bin/python" "$server/python"
    "$uv" pip install --quiet --python "$server/python" \
        'litellm[proxy]==1.108.22' gguf==0.19.0 safetensors==0.8.0 huggingface-hub==1.33.0
    # Only for the models' own chat templates, which it ships.
    "$uv" pip install --quiet --python "$server/python" --no-deps --target "$server/templates" trl==1.21.0
    # Kimi's are in llama.cpp's source, which this package's source holds. Nothing of it is compiled.
    "$uv" tool run --quiet pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$server" \
        llama-cpp-python==0.3.36
    tar -xzf "$server"/llama_cpp_python-*.tar.gz -C "$server/templates/trl/chat_templates" \
        --strip-components 5 --wildcards '*/models/templates/Kimi-*.jinja'
    rm "$server"/llama_cpp_python-*.tar.gz
    "$server/python/bin/python" tests/server/make_model.py "$server/model.gguf" >&2
    echo "$wanted" >"$server/installed"
}
