# Sourced by scripts/test. Installs Wine and the Windows builds of Python, Node, PowerShell and some clients.

windows="$root/.tools/windows"
wine=/usr/lib/wine/wine64
# Python, the clients and our source are installed under a path with a space and Chinese.
programs="$windows/prefix/drive_c/程序 文件"
programs_in_wine='C:\程序 文件'

# Runs a command with only loopback, a scratch home and none of the user's variables. Its processes end with it.
# Wine takes code page 936 from the locale. Output goes through cat, as Windows' Python cannot write to a Linux file.
isolated_wine() {
    timeout --foreground --signal KILL "${HCTX_TEST_SECONDS:-1800}" \
        unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
        env -i HOME="$windows" PATH=/usr/sbin:/usr/bin:/sbin:/bin LOCPATH="$windows/locales" LANG=zh_CN.UTF-8 \
        WINEPREFIX="$windows/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mshtml=;winemenubuilder.exe=;mountmgr.sys=' \
        WINEPATH="$programs_in_wine\\runtime;$programs_in_wine\\runtime\\Library\\bin" \
        bash -o pipefail -c '
            ip link set lo up
            # Keep no closed connections: Wine is slow to look up the owner of each.
            echo 0 >/proc/sys/net/ipv4/tcp_max_tw_buckets
            (trap "wineserver -k; wineserver -w" EXIT; "$@") 2>&1 | cat' bash "$@" </dev/null
}

# unless_current NAME FILE...: runs install_NAME, unless it has succeeded since this script or a FILE changed.
unless_current() {
    part=$1
    shift
    wanted="$root $(cat scripts/windows.sh "$@" | cksum)"
    [ "$(cat "$windows/.ready-$part" 2>/dev/null)" = "$wanted" ] && return
    echo "Installing the $part for Windows into .tools (once)" >&2
    "install_$part" >&2
    echo "$wanted" >"$windows/.ready-$part"
}

install_system() {
    if ! command -v micromamba >/dev/null; then
        echo "The Windows tests need micromamba, to install Python and Node."
        exit 1
    fi
    rm -rf "$windows"
    mkdir -p "$windows/locales"
    localedef -i zh_CN -f UTF-8 "$windows/locales/zh_CN.UTF-8"
    isolated_wine env WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=' "$wine" winecfg -v win10
    rm "$windows/prefix/dosdevices/z:" # the drive that shows all of this machine
    for link in "$windows/prefix/drive_c/users"/*/Documents; do # PowerShell's profile goes there
        if [ -L "$link" ]; then rm "$link" && mkdir "$link"; fi
    done
    # Rust's wheels need this library, which Wine 8 lacks. Its one function exists under an older name.
    printf 'EXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >"$windows/bcryptprimitives.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$windows/bcryptprimitives.def" \
        -o "$windows/prefix/drive_c/windows/system32/bcryptprimitives.dll"
    micromamba create -q -y -p "$windows/runtime" --platform win-64 -c conda-forge \
        python=3.12 nodejs=22 powershell=7.5
    rm -rf "$windows/runtime/lib" # only pip is there, and Wine would confuse the folder with Lib
    rm "$windows/runtime/DLLs/_wmi.pyd" # it calls a function that Wine 8 lacks, and Python does without it
    mkdir "$programs"
    mv "$windows/runtime" "$programs"
}

install_packages() {
    rm -rf "$programs/venv"
    isolated_wine "$wine" "$programs_in_wine\\runtime\\python.exe" -m venv --without-pip "$programs_in_wine\\venv"
    find_uv
    "$uv" export --quiet --frozen --no-hashes --no-emit-project >"$windows/requirements.txt"
    "$uv" pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.12 --compile-bytecode \
        --requirements "$windows/requirements.txt" --target "$programs/venv/Lib/site-packages"
    printf '%s\n' '..\..\..\source' >"$programs/venv/Lib/site-packages/hypercontext.pth"
}

# Qwen Code, CodeBuddy and both Qoders, with the .cmd files that npm would write on Windows.
install_node_clients() {
    install_node
    rm -rf "$programs/npm"
    mkdir "$programs/npm"
    pinned=$(sed -nE 's/ *"(@(qoder|qwen|tencent)[^"]*)": "([^"]*)".*/\1@\3/p' tests/clients/package.json)
    npm install --prefix "$programs/npm" --os win32 --cpu x64 --ignore-scripts --no-audit --no-fund $pinned
    for link in "$programs/npm/node_modules/.bin"/*; do
        node -e 'require(process.argv[1])(process.argv[2], process.argv[3])' \
            "$programs/runtime/node_modules/npm/node_modules/cmd-shim" "$(realpath "$link")" \
            "$programs/npm/${link##*/}"
    done
}

install_windows() {
    # Without the preloader, a process now and then fails to start, as its heap lies where Wine needs room.
    install_debian_packages ip:iproute2 "$wine:wine64" "$wine-preloader:wine64-preloader" wineserver:wine \
        x86_64-w64-mingw32-ld:binutils-mingw-w64-x86-64 /usr/share/i18n/locales/zh_CN:locales
    unless_current system
    unless_current packages uv.lock
    unless_current node_clients tests/clients/package.json
    rm -rf "$programs/source"
    mkdir "$programs/source"
    tar -c --exclude __pycache__ ca hctx_* launchers tests pyproject.toml | tar -x -C "$programs/source"
    .venv/bin/python -m compileall -q "$programs/source" # far quicker than in Wine, if this is 3.12 too
}

pytest_in_wine() {
    cd "$programs/source"
    isolated_wine "$wine" "$programs_in_wine\\venv\\Scripts\\python.exe" tests/windows/run_in_wine.py "$@"
}
