import type { Engine } from '../../protocol/servers/database.ts';
import { setOf } from '../../shell/rules/reader.ts';
import { identifierOf, type Token } from './tokens.ts';

/** Words that may stand before a parenthesis without calling anything. */
const SYNTAX = setOf(`select from where and or not in exists any all some as on using join values over filter within by
  when then else case between like ilike is distinct union intersect except lateral array row cast having set into limit
  offset group returning conflict key unique check references table default with materialized explain varchar char
  character varying numeric decimal timestamp time bit if elsif return`);

/** Read-only functions that return the same result for the capture as for the call. */
const STEADY =
  setOf(`abs avg bool_and bool_or btrim cardinality ceil ceiling char_length coalesce concat concat_ws count
  date date_part date_trunc datetime day extract floor greatest hex ifnull iif initcap instr json_extract json_typeof
  json_array_length jsonb_array_length jsonb_typeof julianday least left length lower lpad ltrim max md5 min mod month
  nullif octet_length position power regexp_match regexp_replace replace reverse right round rpad rtrim split_part sqrt
  starts_with strftime strpos substr substring sum to_char to_date to_timestamp trim trunc typeof unnest upper year
  array_length generate_series`);

/** Other read-only functions. */
const READING = setOf(`now random rand version current_database current_schema current_setting database user age
  clock_timestamp curdate date_format date_add date_sub datediff format format_type gen_random_uuid uuid array_agg
  string_agg group_concat json_agg jsonb_agg json_object json_build_object jsonb_build_object jsonb_pretty to_json
  to_jsonb row_to_json row_number rank dense_rank lag lead quote printf encode decode to_regclass pg_typeof
  pg_size_pretty pg_database_size pg_relation_size pg_table_size pg_total_relation_size pg_get_constraintdef
  pg_get_indexdef pg_get_viewdef pg_get_functiondef sqlite_version pragma_table_info`);

/** Functions that act on state outside any table. */
const OUTSIDE = /^(?:lo_\w+|lowrite|dblink\w*|writefile|edit|load_extension|pg_(?:drop|create|file|stat_reset)\w*)$/;

/** The functions that some tokens call, in lower case. A qualified one keeps a leading dot, so it is never a built-in. */
function calls(tokens: readonly Token[], engine: Engine): string[] {
  return tokens.flatMap((token, at) => {
    if (tokens[at + 1]?.is !== '(' || token.kind === 'string') return [];
    // The columns of `INSERT INTO a.t (b)` are no arguments.
    if (tokens[tokens[at - 1]?.is === '.' ? at - 3 : at - 1]?.is === 'into') return [];
    const name = identifierOf(token, engine)?.toLowerCase();
    const qualified = tokens[at - 1]?.is === '.' && tokens[at - 2]?.is !== 'pg_catalog';
    return name === undefined || (!qualified && SYNTAX.has(token.is)) ? [] : [qualified ? `.${name}` : name];
  });
}

export function callsOnlySteady(tokens: readonly Token[], engine: Engine): boolean {
  return calls(tokens, engine).every((name) => STEADY.has(name));
}

/** The functions that may write, for all that the text tells. */
export function doubtfulCalls(tokens: readonly Token[], engine: Engine): string[] {
  const doubtful = calls(tokens, engine).filter((name) => !STEADY.has(name) && !READING.has(name));
  return [...new Set(doubtful.map((name) => name.replace(/^\./, '')))];
}

export function actsOutside(name: string): boolean {
  return OUTSIDE.test(name);
}
