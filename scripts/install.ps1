# Installs hctx for this user, with uv and Python if they are missing, and runs `hctx setup`.
# Source is a checkout, a wheel or a git URL. Without one, it is the checkout that holds this script.
# This file stays ASCII: Windows PowerShell 5.1 reads it in the system's code page.
param([string]$Source = (Split-Path -Parent $PSScriptRoot), [switch]$Yes)

$ErrorActionPreference = 'Stop'

function Stop-Install([string]$Cause) {
    Write-Host "install.ps1: $Cause" -ForegroundColor Red
    exit 1
}

function Find-Program([string]$Name) {
    # In WindowsApps, `python` only opens the Store.
    Get-Command $Name -CommandType Application -ErrorAction SilentlyContinue |
        Where-Object { $_.Source -notmatch 'WindowsApps' } | Select-Object -First 1 -ExpandProperty Source
}

function Install-Uv([string]$Folder) {
    Write-Host "Installing uv into $Folder"
    New-Item -ItemType Directory -Force -Path $Folder | Out-Null
    # pip first: it follows the user's mirror, where uv's own site may be out of reach.
    if ($python = Find-Program python) {
        $scratch = Join-Path ([IO.Path]::GetTempPath()) ([guid]::NewGuid())
        & $python -m pip install --quiet --target $scratch uv
        if ($LASTEXITCODE -eq 0) {
            Get-ChildItem -LiteralPath $scratch -Recurse -File | Where-Object { $_.Name -in 'uv', 'uv.exe' } |
                Select-Object -First 1 | Move-Item -Destination $Folder -Force
            Remove-Item -LiteralPath $scratch -Recurse -Force
            return
        }
    }
    [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor 'Tls12'
    $env:UV_INSTALL_DIR = $Folder
    $env:UV_NO_MODIFY_PATH = '1'
    try { Invoke-RestMethod https://astral.sh/uv/install.ps1 | Invoke-Expression }
    catch { Stop-Install "could not get uv ($_). Install it, as with 'winget install astral-sh.uv', and run this again" }
}

if ($Source -match '^git\+|://.*\.whl$') { }
elseif ($Source -match '://') { $Source = "git+$Source" }
elseif ($Source -match '^([^/\\]+@[^/\\:]+):(.+)') { $Source = "git+ssh://$($Matches[1])/$($Matches[2])" }
elseif ((Test-Path -LiteralPath $Source -PathType Leaf) -or (Test-Path -LiteralPath "$Source/pyproject.toml")) {
    # A bare name would be looked up on PyPI, where this project is not. A last backslash would escape a quote.
    $Source = (Convert-Path -LiteralPath $Source).TrimEnd('\')
}
else { Stop-Install "$Source is not a checkout, a wheel or a git URL" }

$ownPath = $env:PATH
$programs = Join-Path (Join-Path $HOME '.local') 'bin'
$env:PATH += [IO.Path]::PathSeparator + $programs
if (-not (Find-Program uv)) { Install-Uv $programs }
$uv = Find-Program uv

# Windows cannot replace the files of a program that is running.
if ($earlier = Find-Program hctx) { & $earlier stop }
$env:PATH = $ownPath

Write-Host 'Installing hctx'
& $uv tool install --quiet --force --reinstall-package hypercontext --compile-bytecode --python '>=3.12' $Source
if ($LASTEXITCODE -ne 0) {
    Stop-Install 'uv could not install hctx. If a file is in use, close the clients that run our MCP server'
}

# uv prints UTF-8, and a GBK console would garble a Chinese user name.
$consoleEncoding = [Console]::OutputEncoding
[Console]::OutputEncoding = New-Object Text.UTF8Encoding $false
$bin = & $uv tool dir --bin
[Console]::OutputEncoding = $consoleEncoding
if ($bin -notin $env:PATH.Split([IO.Path]::PathSeparator)) {
    & $uv tool update-shell
    if ($LASTEXITCODE -ne 0) { Write-Host "Add $bin to your PATH." }
}

$options = @(if ($Yes) { '--yes' })
& (Join-Path $bin 'hctx') setup @options
exit $LASTEXITCODE
