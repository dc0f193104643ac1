import { list } from '../../rules/reader.ts';
import { type Argument, bind, COMMON, parametersOf } from '../parameters.ts';
import type { Session } from '../session.ts';
import { ANY, allTextsOf, is, literalOf, type PsValue } from '../values.ts';
import type { Call } from './cmdlet.ts';
import { OBJECTS } from './objects.ts';
import { READING } from './reading.ts';
import { SHELL_CMDLETS } from './shell.ts';
import { WRITING } from './writing.ts';

const CMDLETS = new Map(
  Object.entries({ ...OBJECTS, ...READING, ...WRITING, ...SHELL_CMDLETS }).map(([name, cmdlet]) => [
    name.toLowerCase(),
    { ...cmdlet, name },
  ]),
);

function aliasesOf(table: string): Map<string, string> {
  return new Map(
    list(table).flatMap((entry) => {
      const [aliases = '', name = ''] = entry.split('=');
      return aliases.split(',').map((alias) => [alias, name] as const);
    }),
  );
}

const ALIASES = aliasesOf(`%,foreach=ForEach-Object ?,where=Where-Object cd,chdir,sl=Set-Location pushd=Push-Location
  popd=Pop-Location pwd,gl=Get-Location dir,gci=Get-ChildItem gi=Get-Item gc,type=Get-Content rvpa=Resolve-Path
  cvpa=Convert-Path del,erase,rd,ri=Remove-Item move,mi=Move-Item copy,cpi=Copy-Item ren,rni=Rename-Item ni=New-Item
  md=mkdir clc=Clear-Content epcsv=Export-Csv ipcsv=Import-Csv echo=Write-Output select=Select-Object
  sls=Select-String measure=Measure-Object group=Group-Object gu=Get-Unique ft=Format-Table fl=Format-List
  fw=Format-Wide fc=Format-Custom fhx=Format-Hex oh=Out-Host cls=Clear-Host gal=Get-Alias gcm=Get-Command gm=Get-Member
  gmo=Get-Module gp=Get-ItemProperty gps=Get-Process gv=Get-Variable gdr=Get-PSDrive set,sv=Set-Variable nv=New-Variable
  iex=Invoke-Expression icm=Invoke-Command iwr=Invoke-WebRequest irm=Invoke-RestMethod saps=Start-Process`);

/** Elsewhere these names are the system's programs. */
const WINDOWS_ALIASES = aliasesOf(`rm,rmdir=Remove-Item ls=Get-ChildItem cat=Get-Content cp=Copy-Item mv=Move-Item
  sort=Sort-Object tee=Tee-Object ac=Add-Content diff,compare=Compare-Object write=Write-Output
  ps=Get-Process sleep=Start-Sleep start=Start-Process clear=Clear-Host`);

/** The command that a name stands for. An alias comes before a function of the same name. */
export function unaliased(name: string, session: Session): string {
  const key = name.toLowerCase();
  return ALIASES.get(key) ?? (session.onWindows ? WINDOWS_ALIASES.get(key) : undefined) ?? name;
}

/** Follows a cmdlet, or returns `undefined` if none of this name is known. */
export function runCmdlet(
  spelled: string,
  args: readonly Argument[],
  input: PsValue | undefined,
  session: Session,
): PsValue | undefined {
  const cmdlet = CMDLETS.get(spelled.toLowerCase().replace(/^microsoft\.powershell\.\w+\\/, ''));
  if (!cmdlet || (cmdlet.name === 'mkdir' && !session.onWindows)) return undefined;
  const { name, lenient, takesBlocks } = cmdlet;
  const call: Call = { ...bind(args, parametersOf(cmdlet.parameters), COMMON), name, args, input, session };
  const { given, rest, strange } = call;
  for (const [parameter, value] of given) {
    if (parameter.endsWith('variable')) session.set(literalOf(value)?.replace(/^\+/, '') ?? 'unknown:', ANY);
  }
  if (strange.includes('@') || (!lenient && strange.length + rest.length > 0)) {
    const why = strange[0]?.startsWith('-')
      ? `no rule knows ${name} ${strange[0]}`
      : `not all arguments of ${name} are understood`;
    session.inFolders(name, (files) => {
      files.opaque(why, [...given.values(), ...rest].flatMap(allTextsOf));
      return ANY;
    });
  }
  const blocks = takesBlocks ? [] : [...given].filter(([, value]) => is(value, 'block'));
  if (input === undefined || blocks.length === 0) return cmdlet.run(call);
  for (const [, block] of blocks) if (is(block, 'block')) session.unused.delete(block.node);
  return session.each(input, '_', (item) => {
    const values = blocks.map(
      ([key, block]) => [key, session.scoped(() => (is(block, 'block') ? session.apply(block) : block))] as const,
    );
    return cmdlet.run({ ...call, given: new Map([...given, ...values]), input: item });
  });
}
