@echo off
rem Double-click this to install hctx. The policy holds for this one run, and needs no administrator.
powershell.exe -NoProfile -ExecutionPolicy Bypass -File "%~dp0install.ps1" %*
set "RESULT=%errorlevel%"
if "%~1"=="" pause
exit /b %RESULT%
