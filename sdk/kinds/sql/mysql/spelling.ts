/** Keep a zero in an auto-increment column, accept any stored date, and fail instead of truncating. */
export const SQL_MODE = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,STRICT_ALL_TABLES';

export function name(identifier: string): string {
  return `\`${identifier.replaceAll('`', '``')}\``;
}

/** Encodes as hex, which means the same under every setting. */
export function string(text: string): string {
  return `_utf8mb4 X'${Buffer.from(text).toString('hex')}'`;
}

const NUMBERS = /^(?:\w*int|decimal|double|year)$/;
const BYTES = /binary|blob|geometry|point|linestring|polygon|vector|^bit$/;

/** `type` is the column's bare type. A FLOAT prints only six digits until it is widened. */
export function literal(column: string, type: string): string {
  const text = (value: string): string => `CONVERT(${value} USING utf8mb4)`;
  const spelled = BYTES.test(type)
    ? text(type === 'bit' ? `${column} + 0` : `CONCAT('X''', HEX(${column}), '''')`)
    : type === 'float' || NUMBERS.test(type)
      ? text(type === 'float' ? `${column} + 0e0` : column)
      : `QUOTE(${text(column)})`;
  // A value too large for the server to quote comes out as NULL, and must not be mistaken for a real NULL.
  return `IF(${column} <=> NULL, 'NULL', COALESCE(${spelled}, '')) COLLATE utf8mb4_bin`;
}
