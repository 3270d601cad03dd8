package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// inertNodes name no table and run no code themselves; their children may.
var inertNodes = set(`
	SelectStmt ResTarget Alias JoinExpr RangeSubselect CommonTableExpr CTESearchClause CTECycleClause
	WindowDef GroupingSet GroupingFunc
	A_Const A_Star A_Indices A_ArrayExpr List Integer Float Boolean String BitString ParamRef
	BoolExpr NullTest BooleanTest CaseExpr CaseWhen CoalesceExpr MinMaxExpr RowExpr
	TypeCast CollateClause NamedArgExpr SQLValueFunction
	OnConflictClause InferClause IndexElem MultiAssignRef SetToDefault MergeWhenClause MergeSupportFunc
	ColumnDef TableLikeClause
	JsonFormat JsonReturning JsonOutput JsonValueExpr JsonKeyValue JsonArgument JsonBehavior JsonIsPredicate
	JsonObjectConstructor JsonArrayConstructor JsonArrayQueryConstructor JsonAggConstructor JsonObjectAgg JsonArrayAgg
	JsonFuncExpr JsonParseExpr JsonScalarExpr JsonSerializeExpr JsonTable JsonTableColumn JsonTablePathSpec`)

var plainAlterations = []pg.AlterTableType{
	pg.AlterTableType_AT_AddColumn, pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_AlterColumnType,
	pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull,
	pg.AlterTableType_AT_AddConstraint, pg.AlterTableType_AT_DropConstraint,
}

// postgresFunctions work on their arguments alone. They include the names that the
// parser gives to special syntax, such as timezone for AT TIME ZONE.
var postgresFunctions = set(`
	count sum avg min max any_value every bool_and bool_or bit_and bit_or bit_xor array_agg string_agg
	stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp mode percentile_cont percentile_disc
	regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

	abs cbrt ceil ceiling degrees div exp floor gcd lcm ln log log10 mod pi pow power radians random round scale sign
	sqrt trim_scale trunc width_bucket sin cos tan cot asin acos atan atan2 sinh cosh tanh num_nulls num_nonnulls

	ascii bit_length btrim char_length character_length chr concat concat_ws decode encode format initcap left length
	lower lpad ltrim md5 sha224 sha256 sha384 sha512 normalize is_normalized octet_length overlay position
	quote_ident quote_literal quote_nullable repeat replace reverse right rpad rtrim split_part starts_with strpos
	substr substring to_hex translate upper convert_from convert_to like_escape similar_to_escape
	regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_substr
	regexp_split_to_array regexp_split_to_table string_to_array string_to_table

	age clock_timestamp date date_add date_bin date_part date_subtract date_trunc extract isfinite
	justify_days justify_hours justify_interval make_date make_interval make_time make_timestamp make_timestamptz
	now overlaps statement_timestamp timezone transaction_timestamp to_char to_date to_number to_timestamp

	array_append array_cat array_dims array_length array_lower array_ndims array_position array_positions
	array_prepend array_remove array_replace array_to_string array_upper cardinality unnest
	generate_series generate_subscripts
	daterange int4range int8range numrange tsrange tstzrange isempty lower_inc upper_inc lower_inf upper_inf range_agg

	to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object jsonb_object json_object_agg jsonb_object_agg
	json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text
	json_array_length jsonb_array_length json_build_array jsonb_build_array json_build_object jsonb_build_object
	json_each jsonb_each json_each_text jsonb_each_text json_extract_path jsonb_extract_path
	json_extract_path_text jsonb_extract_path_text json_object_keys jsonb_object_keys json_strip_nulls jsonb_strip_nulls
	json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset json_typeof jsonb_typeof
	jsonb_insert jsonb_set jsonb_pretty jsonb_path_exists jsonb_path_match
	jsonb_path_query jsonb_path_query_array jsonb_path_query_first

	to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline setweight
	gen_random_uuid pg_typeof pg_size_pretty host masklen network bernoulli system`)

var safeOperators = set(`
	+ - * / % ^ |/ ||/ @ & | # ~ << >> = <> < > <= >= || ^@
	~* !~ !~* ~~ ~~* !~~ !~~* -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && &< &> -|- <<= >>= <-> !!`)

// safeTypes leaves out regclass and similar types, whose casts look names up in the catalogue.
// It also leaves out user-defined types, whose casts run user code.
var safeTypes = set(`
	bool int2 int4 int8 float4 float8 numeric money serial bigserial smallserial
	text varchar bpchar char name bytea bit varbit uuid json jsonb jsonpath
	date time timetz timestamp timestamptz interval inet cidr macaddr point tsvector tsquery regconfig
	daterange int4range int8range numrange tsrange tstzrange`)

// runsSQL matches the functions that take a query or a table's name as text.
// Listing one does not allow it, because the tables that it reads would be missing from the Query.
func runsSQL(function string) bool {
	return strings.Contains(function, "_to_xml") ||
		hasPrefix(function, "dblink", "crosstab", "connectby", "ts_stat", "ts_rewrite", "xpath_table")
}

// writes matches the built-in functions that change something or take a lock. They must be listed, and they still count as a write.
func writes(function string) bool {
	return hasPrefix(function, "pg_advisory_", "pg_try_advisory_", "pg_stat_reset", "pg_create_", "pg_drop_") || writingFunctions[function]
}

var writingFunctions = set(`
	nextval setval set_config pg_notify pg_cancel_backend pg_terminate_backend pg_reload_conf pg_switch_wal
	lo_creat lo_create lo_import lo_export lo_from_bytea lo_put lo_truncate lo_unlink lowrite`)
