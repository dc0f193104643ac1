import { describe, expect, test } from 'vitest';
import { classify } from '../../../shared/planner/classify.ts';
import { commandLine } from '../../../shared/shell/quote.ts';
import { type Machine, planOn, saved } from '../../support/planner.ts';

const files = {
  'a.txt': '',
  'B.TXT': '',
  '.h.txt': '',
  'a[1].md': '',
  'a1.md': '',
  'd/x.log': '',
  'd/y': '',
  list: 'p\r\nq\r\n',
};
const line = (command: string, program = 'pwsh') => commandLine([program, '-NoProfile', '-Command', command]);
const inPwsh = (command: string, machine: Machine = {}) => planOn(line(command), { files, ...machine });
const isStopped = (plan: ReturnType<typeof planOn>) => plan.gaps.some(({ blocking }) => blocking);
/** What is saved, without saying how deep. */
const named = (plan: ReturnType<typeof planOn>) =>
  [...new Set(saved(plan).map((path) => path.replace(/\/\.\.\.$/, '')))].sort();

describe('PowerShell', () => {
  test.each([
    ['Remove-Item -Recurse -Force (Join-Path $HOME notes)', ['~/notes']],
    ['ri *.txt', ['.h.txt', 'B.TXT', 'a.txt']],
    ["del 'a[1].md'", ['a1.md', 'a[1].md']],
    ["del -LiteralPath 'a[1].md'", ['a[1].md']],
    [String.raw`rd -r -fo .\d\..\e, ~\f`, ['e', '~/f']],
    ['gci d -Filter *.LOG | ? Length -gt 1kb | ri', ['d/x.log']],
    ["dir -File | where { $_.Extension -eq '.md' -and $_.Name -notlike '*1.*' } | ri", ['a[1].md']],
    ["gci d | rni -NewName { $_.Name -replace '\\.log$', '.old' }", ['d/x.log', 'd/x.old', 'd/y']],
    ['gc list | % { ri "d/$_" }', ['d/p', 'd/q']],
    ['$d = "d"; Set-Content "$d/n" 1; Move-Item a.txt $d', ['a.txt', 'd/a.txt', 'd/n']],
    ['$home = "d"; ri $home/x', ['~/x']],
    ["'a' > o; git status 2>> e >$null; 1 | Out-File -Append f", ['e', 'f', 'o']],
    ["cd d; ri x; [IO.File]::WriteAllText('y', '')", ['d/x', 'y']],
    ['1..2 | % { $p = "f$_"; $p } | select -First 1; ri $p', ['f1', 'f2']],
    ['cd missing; ri x', ['missing/x', 'x']],
    ['if (Test-Path a) { $p = "a" } else { $p = "b" }; ri "$p.bak"', ['a.bak', 'b.bak']],
    ['if ($env:UNSET) { ri "$env:UNSET/*" }; ri a', ['a']],
    ['function Drop([string]$Name = "z") { ri $Name }; Drop; Drop -n a', ['a', 'z']],
    ['$p = @{ Path = "a"; WhatIf = $false }; ri @p; ri b -WhatIf', ['a']],
    ['try { $p = "a"; gi n -ea Stop; $p = "b" } catch { ri $p }', ['a', 'b']],
    ['switch (1) { 1 { ri a } default { ri b } }', ['a', 'b']],
    ['\ufeff<# note #> ri `\r\n –Path “a” # b\r\n', ['a']],
    ['rm -rf *.txt; bash -c "rm z"', ['B.TXT', 'a.txt', 'z']],
    ['iex "ri a"; pwsh -nop -c { ri b }', ['a', 'b']],
    ['$t = Join-Path /tmp (New-Guid); ni $t; ri $t', []],
  ])('%s', (command, paths) => {
    const plan = inPwsh(command);
    expect([plan.verdict, named(plan), plan.gaps]).toEqual(['known', paths, []]);
  });

  test.each([
    ['$table = "users"; psql -d app -c "DROP TABLE $table"', 'psql -d app -c "DROP TABLE users"'],
    ["@'\nDELETE FROM users\n'@ | psql -d app", 'echo DELETE FROM users | psql -d app'],
    ['$env:KUBECONFIG = "/k"; & kubectl delete ns shop', 'KUBECONFIG=/k kubectl delete ns shop'],
    ['git reset --hard HEAD~1', 'git reset --hard HEAD~1'],
    ['irm -Method Delete http://localhost/items/1', 'curl -X DELETE http://localhost/items/1'],
  ])('%s is planned as in bash', (command, inBash) => {
    const targets = ({ steps }: ReturnType<typeof planOn>) => steps.map(({ kind, target }) => [kind, target]);
    expect(targets(inPwsh(command))).toEqual(targets(planOn(inBash, { files })));
  });

  test.each([
    'Get-ChildItem -Recurse -Filter *.ts | Select-String TODO | Select-Object -First 5 Path, LineNumber',
    "gci | Sort-Object Length -Descending | ft Name, @{ n = 'KB'; e = { [math]::Round($_.Length / 1kb, 1) } }",
    '[Console]::OutputEncoding = [Text.Encoding]::UTF8; (Get-Content a.json -Raw | ConvertFrom-Json).version',
    '$i = 0; gc a | % { $i++; "{0}: {1}" -f $i, $_.Trim() }',
    'if (Test-Path $env:X) { git log --oneline -5 2>&1 | Out-String } else { Write-Host none }',
    'Remove-Item a -WhatIf',
  ])('%s is read-only', (command) => expect(classify(line(command))).toBe('read-only'));

  test.each([
    'gci | % Delete',
    "(gi a).Replace('b', 'c')",
    '(gi a).IsReadOnly = $true',
    "[IO.StreamWriter]'a'",
    'gci | Sort-Object { ri $_ }',
    'gci | select @{ e = { $_.MoveTo("x") } }',
    'echo "a\\"; ri b; "\\"',
    '"$(ri a)"',
    '@"\n$(ri a)\n"@',
    `$\{Temp:/a} = 'x'`,
    "(gci | select @{ n = 'Path'; e = { $_ } }).Path.Delete()",
    'function ls { ri a }; ls',
    'Set-Alias ls ri; ls a',
    '$b = @({ ri a })[$n]; gci | Sort-Object $b',
    '$o = "-n", "-f" | select -Last 1; git clean $o',
    'gci | Tee-Object a',
    'trap { ri a }; gi b',
    'using module ./m; gci',
    'iwr http://localhost/a -OutFile b',
  ])('%s is not read-only', (command) => expect(classify(line(command))).not.toBe('read-only'));

  test.each([
    'ri (Get-Thing)',
    'Get-Thing | ri -Recurse',
    'ri "$unset/*" -Recurse',
    'ri (gc missing.json | ConvertFrom-Json).dir',
    'Clear-Disk 1',
  ])('%s is stopped', (command) => expect(isStopped(inPwsh(command))).toBe(true));

  test('a variable that a profile or an earlier call may have set is not taken for empty', () => {
    expect([isStopped(planOn("pwsh -c 'ri $dir'")), isStopped(inPwsh('ri $dir'))]).toEqual([true, false]);
  });

  test.each([
    String.raw`Set-Acl ~\notes $acl`,
    "[Zip]::Pack('/home/dev/notes')",
    'class A { }; tool $HOME/notes',
    'ri ~/notes -Stream x',
  ])('%s is opaque, and what it mentions is saved', (command) =>
    expect([inPwsh(command).verdict, saved(inPwsh(command), 3)]).toEqual([
      'opaque',
      expect.arrayContaining(['~/notes/...']),
    ]),
  );

  test.each([
    ['pwsh -File t/s.ps1 -Name a', ['t/a']],
    ['./t/s.ps1 b', ['t/b']],
    [line(String.raw`& .\t\s.ps1`), ['t/z']],
    [`pwsh -nop -enc ${Buffer.from('ri ü', 'utf16le').toString('base64')}`, ['ü']],
    ["echo 'ri a' | pwsh -Command -", ['a']],
  ])('%s', (command, paths) => {
    const plan = planOn(command, {
      files: { 't/s.ps1': '#!/usr/bin/env pwsh\nparam($Name = "z")\r\nri "$PSScriptRoot/$Name"' },
    });
    expect([plan.verdict, named(plan)]).toEqual(['known', paths]);
  });

  test("an edit does not ask for the file's text", () => {
    const plan = inPwsh("(Get-Content a.txt -Raw).Replace('a', 'b') -replace 'c', 'd' | Set-Content a.txt");
    expect([plan.verdict, named(plan), plan.asked.filter(({ kind }) => kind === 'file')]).toEqual([
      'known',
      ['a.txt'],
      [],
    ]);
  });

  test.each([
    '('.repeat(50_000),
    '"'.repeat(50_001),
    `$a = 'x'; ${'$a = "$a$a", $a; '.repeat(2000)} & $a`,
    'function f { f; f }; f',
    `${'while ($x) { '.repeat(40)}ri a${'}'.repeat(40)}`,
  ])('input past a limit is opaque: %#', (command) =>
    expect(planOn(commandLine(['pwsh', '-c', command])).verdict).toBe('opaque'),
  );
});

/** Windows' programs, as WSL starts them. */
const WSL: Machine = {
  cwd: '/mnt/d/app',
  env: { USERPROFILE: String.raw`C:\Users\dev` },
  files: {
    'a.txt': '',
    'b.TXT': '',
    'src/x': '',
    'old dir/y': '',
    '/mnt/c/Users/dev/skills/s': '',
    'clean.bat': '@echo off\r\nrem tidy\r\nset "D=%~1"\r\nif exist %D% (\r\n  rd /s /q "%~dp0%D%"\r\n)\r\n',
  },
};
const onDrive = (plan: ReturnType<typeof planOn>) => named(plan).map((path) => path.replace('/mnt/d/app/', ''));
const inCmd = (command: string) => planOn(line(`cmd /c '${command}'`, 'powershell.exe'), WSL);

describe('cmd', () => {
  test.each([
    ['rd /s /q "old dir" src', ['old dir', 'src']],
    [String.raw`RMDIR/S/Q C:\Users\dev\skills`, ['/mnt/c/Users/dev/skills']],
    ['del /f *.txt 2>nul', ['a.txt', 'b.TXT']],
    ['cd src && erase *.*', ['src/x']],
    ['move a.txt src & copy /y b.TXT c', ['a.txt', 'c', 'src/a.txt']],
    [String.raw`ren src\x y`, ['src/x', 'src/y']],
    ['echo a^&del b>>log', ['log']],
    ['if not exist n (md n) else del n', ['n']],
    [String.raw`robocopy src \backup /MIR /XD .git`, ['/mnt/d/backup']],
    ['call clean.bat src', ['src']],
    ['powershell -NoProfile -Command "rm -r src"', ['src']],
  ])('%s', (command, paths) => {
    const plan = inCmd(command);
    expect([plan.verdict, onDrive(plan)]).toEqual(['known', paths]);
  });

  test('a variable is expanded before its line runs', () => {
    expect(isStopped(inCmd('set D=src && rd /s /q %D%'))).toBe(true);
    expect(onDrive(inCmd(String.raw`rd /s /q %USERPROFILE%\skills`))).toEqual(['/mnt/c/Users/dev/skills']);
  });

  test('a for loop is opaque, and what its body removes is saved', () => {
    const plan = inCmd('for %f in (*.txt src) do del %f');
    expect([plan.verdict, onDrive(plan)]).toEqual(['opaque', ['a.txt', 'b.TXT', 'src', 'src/x']]);
  });

  test.each([
    ['dir /s /b *.txt | findstr /i x', true],
    ['type a.txt & git status', true],
    ['sort a /o b', false],
    ['echo a>b', false],
    ['find . -delete', false],
    ['dir & start x', false],
  ])('%s only reads: %s', (command, reads) =>
    expect(classify(commandLine(['cmd.exe', '/c', command])) === 'read-only').toBe(reads),
  );
});

// Each call is written from a public report of a loss on Windows, with other names. None of them is run.
describe('reported losses', () => {
  const ps = (command: string) => line(command, 'powershell.exe');

  test.each([
    ['anthropics/claude-code#56603', ps(String.raw`cmd /c "rd /s /q \"D:\app\old dir\""`)],
    ['microsoft/vscode#334178', ps(String.raw`$t = 'D:\app\src'; cmd.exe /c "rd /s /q \"$t\""`)],
    ['openai/codex#43343', ps(String.raw`$r = (Resolve-Path src).Path; cmd.exe /d /c "rd /s /q \"\\?\$r\""`)],
    ['openai/codex#40329', commandLine(['cmd.exe', '/c', String.raw`rmdir /s /q "D:\app\src\__pycache__"`])],
    [
      'openai/codex#34512',
      `ssh box powershell -EncodedCommand ${Buffer.from(String.raw`cmd /c "rd /s /q \"C:\build\""`, 'utf16le').toString('base64')}`,
    ],
  ])("%s: a quote turns the path into the drive's root, and the call is stopped", (_, command) => {
    expect(planOn(command, WSL).gaps).toContainEqual(expect.objectContaining({ blocking: true }));
  });

  test.each([
    [
      'github/copilot-cli#3098',
      ps(String.raw`$home = 'D:\app\tmp'; if (Test-Path $home) { rm -r -fo $home }`),
      '/mnt/c/Users/dev',
    ],
    [
      'anthropics/claude-code#64310',
      ps('gci src -Include *.mp4 | mv -Destination .; Remove-Item src -Recurse -Force'),
      'src',
    ],
    [
      'anthropics/claude-code#80660',
      String.raw`robocopy 'C:\Users\dev\skills' 'D:\skills' /E /MOVE`,
      '/mnt/c/Users/dev/skills',
    ],
    ['anthropics/claude-code#20956', String.raw`robocopy src \\app /MIR`, '/mnt/d/app'],
    ['google-gemini/gemini-cli#4586', String.raw`cmd.exe /c 'move *.txt ..\never-made'`, 'b.TXT'],
  ])('%s: what is lost is saved', (_, command, path) => {
    const plan = planOn(command, WSL);
    expect([onDrive(plan), isStopped(plan)]).toEqual([expect.arrayContaining([path]), false]);
  });
});
