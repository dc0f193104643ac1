import { isUtf8 } from 'node:buffer';

export { name } from '../postgres/spelling.ts';

export function string(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Text that is not printable ASCII travels as bytes, because it may hold anything. quote() cannot spell infinity. */
export function literal(column: string): string {
  const odd = `${column} GLOB '*[^ -~]*' OR instr(CAST(${column} AS BLOB), x'00')`;
  return `CASE WHEN typeof(${column}) = 'text' AND (${odd}) THEN 'CAST(X''' || hex(${column}) || ''' AS TEXT)'
    WHEN typeof(${column}) = 'real' AND abs(${column}) = 9e999 THEN iif(${column} < 0, '-9e999', '9e999') ELSE quote(${column}) END`;
}

export function tidy(spelled: string): string {
  if (!spelled.startsWith("CAST(X'")) return spelled;
  const bytes = Buffer.from(spelled.slice(7, -10), 'hex');
  // The client would drop a carriage return, and end the text at a zero.
  return isUtf8(bytes) && !bytes.includes(0) && !bytes.includes(13) ? string(bytes.toString()) : spelled;
}
