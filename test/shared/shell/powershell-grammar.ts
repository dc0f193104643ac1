import type { seeded } from '../../support/random.ts';

export const TREE = `
  mkdir -p d/s 'e f' '[id]' ~/keep/d ~/out ../side
  for f in a.txt B.TXT .hidden 'a[1].txt' a1.txt 007 d/x.txt d/.y d/s/x.txt d/s/z.log 'e f/g.log' '[id]/p.txt' \\
    ~/keep/a.txt ~/keep/d/x.txt ~/out/o.txt ../side/x.txt; do echo "$f" >"$f"; done
  ln -s ~/out d/link; ln -s ~/out/o.txt to-o.txt
  printf 'a.txt\\nd/x.txt\\n' >list
  echo 'param([string]$Target = "a1.txt", [switch]$All) if ($All) { ri "$PSScriptRoot/d" -r -fo } else { ri $Target }' >tidy.ps1
`;

const FILES = String.raw`a.txt B.TXT .hidden 'a[1].txt' 007 d\x.txt d/s/../x.txt to-o.txt new.txt ~/keep/a.txt $f "$d/x.txt"
  $d\s\z.log (Join-Path·$d·x.txt) "$HOME/keep/a.txt" $env:HOME/out/o.txt d/link/../x.txt d/link/o.txt '[id]/p.txt' "$PWD/a.txt"`;
const PATTERNS = String.raw`*.txt a* d/* d\*\*.log ?.TXT [ab].txt */x.txt .h* a.txt,B.TXT $list *den`;
const FOLDERS = String.raw`d d/s 'e·f' $d d/link .\d\ '[id]' missing`;
/** No destination lies inside a source, where a copy would never end. */
const DESTINATIONS = '~/keep ../side ~/keep/a.txt ~/keep/fresh ~/keep/d ../side/ ~/k*';

/**
 * Makes PowerShell commands for a scratch copy of `TREE`. Every variable is assigned first and no command climbs more
 * than one folder, so no path can lead out of the scratch folder.
 */
export function commands({ pick, chance, below }: ReturnType<typeof seeded>) {
  const word = (words: string) => pick(words.split(/\s+/)).replaceAll('·', ' ');
  const one = (...makers: (() => string)[]) => pick(makers)();
  const maybe = (text: string) => (chance(0.5) ? text : '');
  const file = () => word(FILES);
  const any = () => word(pick([FILES, PATTERNS, FOLDERS]));
  const path = (value: string) => `${pick(['', '', '-Path ', '-LiteralPath ', '-lp ', '-pat:'])}${value}`;
  const listing = () =>
    one(
      () =>
        `${word('gci dir Get-ChildItem')} ${maybe(path(any()))} ${maybe('-Recurse')} ${maybe('-Force')} ${pick(['', '', '-File', '-Directory', '-Filter *.txt', '-Include *.log,X*', '-Exclude a*', '-Filter *.*'])}`,
      () => `gi ${path(any())} ${maybe('-Force')}`,
    ) +
    pick([
      '',
      '',
      " | ? Name -like '*X*'",
      ' | ? { $_.Extension -eq ".txt" -and -not $_.PSIsContainer }',
      ' | ? { $_.Name -notmatch "^a" -or $_.Length -gt 5 }',
      ' | Sort-Object Name | select -First 2',
    ]);
  const simple = (): string =>
    one(
      () =>
        `${word('Remove-Item ri del REMOVE-ITEM')} ${path(any())} ${maybe('-r')} ${maybe('-fo')} ${pick(['', '', '', '-WhatIf', '-WhatIf:$false', '-Include *.txt', '-Exclude a*', '-Filter *.txt'])}`,
      () =>
        `${word('Move-Item mi Copy-Item cpi')} ${path(any())} ${maybe('-Destination')} ${word(DESTINATIONS)} ${maybe('-Force')}`,
      () => `Copy-Item ${any()} ${word(DESTINATIONS)} -Recurse ${maybe('-Force')}`,
      () => `${word('ren Rename-Item')} ${file()} ${word('renamed a1.txt')} ${maybe('-Force')}`,
      () => `${word('Set-Content Add-Content')} ${path(word(pick([FILES, PATTERNS])))} text`,
      () => `'text' ${pick(['>', '>>', '*>', '2>', '| Out-File', '| Tee-Object', '| Set-Content'])} ${file()}`,
      () => `New-Item ${file()} ${pick(['-Force', '-Type Directory', '-ItemType File -Value v -Force'])}`,
      () =>
        `${listing()} | ${pick(['ri -Recurse -Force', 'Clear-Content', 'mi -Destination ../side -Force', 'cpi -Dest ~/keep', "rni -NewName { $_.Name -replace '\\.txt$', '.md' }", '% { ri $_.FullName -r }', '% { Set-Content "$($_.FullName).bak" 1 }', '% { $_.Delete() }', 'Measure-Object'])}`,
      () =>
        `foreach ($i in ${listing()}) { ${pick(['ri -LiteralPath $i -r', 'rm -r $i.FullName', 'mi $i "../side/$($i.BaseName).old"', '$f = $i.FullName'])} }`,
      () =>
        pick([
          'gc list | ri',
          'ri (cat list)',
          '& ./tidy.ps1 -All',
          './tidy.ps1 B.TXT',
          '. ./tidy.ps1',
          'iex "ri $f"',
          '$p = @{ Path = $d; Recurse = $true }; ri @p',
        ]),
      () =>
        `[IO.File]::${pick(["Delete('a.txt')", 'WriteAllText($f, "x")', "Move('B.TXT', 'a.txt', $true)", 'Copy("a.txt", "d\\x.txt", $true)'])}`,
      () => `[System.IO.Directory]::${pick(['Delete($d, $true)', "CreateDirectory('n/m')", "Move('d', 'moved')"])}`,
      () => `${word('rm·-rf touch')} ${any()}`,
      () => `${word('cd Push-Location')} ${word(FOLDERS)}`,
      () =>
        pick([
          'Pop-Location',
          `$f = '${word('B.TXT d/.y *.txt')}'`,
          "$d = 'e f'",
          "$list += 'a1.txt'",
          '$list[0] = "B.TXT"',
          "$home = 'd'",
        ]),
      () => `${word('Get-Content Test-Path echo')} ${any()}`,
    );
  const statement = (): string =>
    one(
      simple,
      simple,
      simple,
      () =>
        `if (${pick([`Test-Path ${any()}`, '$d -eq "D"', '-not $f', '$null -ne $list'])}) { ${simple()} } else { ${simple()} }`,
      () => `try { ${simple()}; gi missing -ea Stop; ${simple()} } catch { ${simple()} } finally { ${simple()} }`,
      () => `function Step($f) { ${simple()}; if ($f) { return }; ${simple()} }; Step ${file()}`,
      () => `1..2 | % { ${simple()} }`,
      () => `for ($n = 0; $n -lt 2; $n++) { ${simple()}; ${maybe('break')} }`,
      () => `& { ${simple()} } ${word('&& ||')} & { ${simple()} }`,
    );
  return () =>
    ["$d = 'd'; $f = 'a.txt'; $list = @('007', 'd/x.txt')", ...Array.from({ length: 1 + below(3) }, statement)].join(
      pick(['; ', '\n', '\r\n']),
    );
}
