@echo off
if not exist "%~dp0python\python.exe" goto packed
if not "%~1"=="" goto command

title bukva
"%~dp0python\python.exe" -m bukva serve --open
if errorlevel 1 pause
exit /b

:command
"%~dp0python\python.exe" -m bukva %*
exit /b %errorlevel%

:packed
chcp 65001 >nul
echo Сначала распакуйте архив: щёлкните по нему правой кнопкой мыши и выберите «Извлечь всё».
echo Unpack the zip first: right-click it and choose "Extract All".
pause
exit /b 1
